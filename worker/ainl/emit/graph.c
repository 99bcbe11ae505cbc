/*
 * A program drawn as Mermaid or DOT. Runs in the worker. Node names are numbers of our own, and a tenant's
 * text appears only between quotes, with everything that either notation could act on written as a
 * character code.
 */
#include "lib/utf8.h"
#include "worker/ainl/emit/emit.h"

enum { CAPTION_MAX_CHARACTERS = 60 };

/* What stands before and after a caption. */
typedef struct {
    const char *open, *close;
} Around;

struct Notation {
    const char *name;
    const char *head, *foot;
    Around label, step, choice;
    const char *label_end;
    const char *arrow;
    Around port;
    bool port_follows_target;
    const char *code_prefix; /* Of a character written by its number. */
};

static const Notation notations[] = {
    {"mermaid",
     "flowchart TD\n",
     "",
     {"[\"", "\"]\n"},
     {"[\"", "\"]\n"},
     {"{\"", "\"}\n"},
     "  end\n",
     " -->",
     {"|", "|"},
     false,
     "#"},
    {"dot",
     "digraph ainl {\n  node [shape=box]\n",
     "}\n",
     {" {\n    label=\"", "\"\n"},
     {" [label=\"", "\"]\n"},
     {" [shape=diamond, label=\"", "\"]\n"},
     "  }\n",
     " ->",
     {" [label=\"", "\"]"},
     true,
     "&#"},
};

const Notation *notation_find(Str name)
{
    for (size_t i = 0; i < COUNT_OF(notations); i++)
        if (str_is(name, notations[i].name))
            return &notations[i];
    return NULL;
}

static void draw_caption(Buf *out, const Notation *notation, Around around, Str text)
{
    Str shown = utf8_prefix(text, CAPTION_MAX_CHARACTERS);
    buf_add_c(out, around.open);
    for (Str rest = shown; rest.len;) {
        uint32_t point = utf8_take(&rest);
        point = point < ' ' || point == '\\' ? (point == '\\' ? 0x29F5 : ' ')
                                             : point; /* DOT acts even on a coded backslash. */
        if (point < 0x7F && ((point | 0x20) - 'a' < 26 || point - '0' < 10 || strchr(" _.,-/()", (int)point)))
            buf_add_char(out, (char)point);
        else
            buf_printf(out, "%s%u;", notation->code_prefix, point);
    }
    buf_add_c(out, shown.len < text.len ? "..." : text.len ? "" : " ");
    buf_add_c(out, around.close);
    budget_work(out->budget, CAPTION_MAX_CHARACTERS);
}

/* A label without steps is drawn with one node, numbered 0. */
static void draw_name(Buf *out, const Label *label, const Step *step)
{
    buf_printf(out, " n%u_%u", label->index, step ? step->number : 0);
}

static void draw_label(Buf *out, const Notation *notation, const Label *label)
{
    buf_printf(out, "  subgraph cluster_%u", label->index);
    draw_caption(out, notation, notation->label, label->id);
    const Step *step = label->first;
    do {
        bool chooses = step && (op_hands_over(step->op) || step->op == OP_BRANCH);
        buf_add_c(out, "   ");
        draw_name(out, label, step);
        draw_caption(out, notation, chooses ? notation->choice : notation->step,
                     !step            ? STR("(empty)")
                     : step->span.len ? step->span
                                      : str_from(ops[step->op].name));
    } while (step && (step = step->following));
    buf_add_c(out, notation->label_end);
}

static void draw_edge(Buf *out, const Notation *notation, const Step *from, Edge edge)
{
    const Label *label = edge.to_step ? from->label : edge.to_label->label;
    bool is_plain = strcmp(edge.port, "next") == 0;
    if (!label || (is_plain && op_returns(from->op)))
        return;
    buf_add_char(out, ' ');
    draw_name(out, from->label, from);
    buf_add_c(out, notation->arrow);
    if (!is_plain && !notation->port_follows_target)
        draw_caption(out, notation, notation->port, str_from(edge.port));
    draw_name(out, label, edge.to_step ? edge.to_step : label->entry);
    if (!is_plain && notation->port_follows_target)
        draw_caption(out, notation, notation->port, str_from(edge.port));
    buf_add_char(out, '\n');
}

void draw_graph(Buf *out, const Program *program, const Notation *notation)
{
    Edge edges[EDGES_MAX];
    buf_add_c(out, notation->head);
    for (size_t i = 0; i < program_label_count(program); i++)
        draw_label(out, notation, program_label(program, i));
    for (const Step *step = NULL; (step = program_next_step(program, step));)
        for (size_t i = 0, count = step_edges(step, edges); i < count; i++)
            draw_edge(out, notation, step, edges[i]);
    buf_add_c(out, notation->foot);
}
