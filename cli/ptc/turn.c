/* This only decides when to stop reading. Whether the brackets match is for the worker to say. */
#include "cli/ptc/turn.h"

#include "cli/input.h"
#include "messages/protocol.h"

#include <ctype.h>
#include <errno.h>
#include <signal.h>

typedef struct {
    int64_t depth;
    bool in_string, in_comment, is_escaped;
    bool has_code;
} Scan;

static void scan_code(Scan *scan, int byte)
{
    scan->in_comment = byte == ';';
    if (scan->in_comment || isspace(byte) || byte == ',')
        return;
    scan->has_code = true;
    scan->in_string = byte == '"';
    scan->depth += (byte == '(' || byte == '[' || byte == '{') - (byte == ')' || byte == ']' || byte == '}');
}

/* A backslash hides the next byte in code too, where `\(` is a character. */
static void scan_byte(Scan *scan, int byte)
{
    bool is_hidden = scan->is_escaped;
    scan->is_escaped = !is_hidden && !scan->in_comment && byte == '\\';
    if (is_hidden)
        return;
    if (scan->in_comment)
        scan->in_comment = byte != '\n' && byte != '\r';
    else if (scan->in_string)
        scan->in_string = byte != '"';
    else
        scan_code(scan, byte);
}

/* False at the end of the input. */
static bool read_line(FILE *in, Scan *scan, Buf *text)
{
    for (int byte; text->len <= REQUEST_MAX_BYTES && (byte = getc_unlocked(in)) != EOF;) {
        buf_add_char(text, (char)byte);
        scan_byte(scan, byte);
        if (text->len == 3 && str_without_bom(buf_str(text)).len == 0) {
            *scan = (Scan){0};
            text->len = 0;
        }
        if (byte == '\n')
            return true;
    }
    return false;
}

static void on_interrupt(int number)
{
    (void)number;
}

/* While a line is being typed, Ctrl-C drops the turn and not the session. */
static bool ask_for_line(FILE *in, Scan *scan, Buf *text)
{
    struct sigaction usual;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, &usual);
    fputs(scan->has_code ? "...> " : "ptc> ", stderr);
    fflush(stderr);
    bool more = read_line(in, scan, text);
    bool interrupted = ferror(in) && errno == EINTR;
    sigaction(SIGINT, &usual, NULL);
    if (!more)
        fputc('\n', stderr);
    if (interrupted) {
        clearerr(in);
        *scan = (Scan){0};
    }
    return more || interrupted;
}

bool turn_read(FILE *in, bool prompts, Buf *text, Error *err)
{
    Scan scan = {0};
    for (bool more = true; more && (!scan.has_code || scan.in_string || scan.depth > 0);) {
        more = prompts ? ask_for_line(in, &scan, text) : read_line(in, &scan, text);
        if (text->len > REQUEST_MAX_BYTES)
            return error_set(err, ERR_INPUT_TOO_LARGE, "a form is larger than the limit of %zu MiB",
                             REQUEST_MAX_BYTES / MIB);
        if (!more && !input_check_line_ends(buf_str(text), "the input", err))
            return false;
        if (!scan.has_code)
            text->len = 0;
    }
    return !ferror(in) || error_from_errno(err, "read the input");
}
