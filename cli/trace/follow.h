/* What each row does to the frame, and which of its values may not be shown. */
#pragma once

#include "cli/trace/frame.h"

typedef struct {
    Frame frame;
    Variable result;       /* What a label last returned. */
    Value hidden_adapters; /* Those that store what they are given, and have been given a private value. */
    bool has_read_private; /* A private value has been in a list that no row shows the loops over, or on a
                              damaged line. */
    bool has_guessed;      /* A name was hidden because it may have been set from one of those. */
} Follower;

/* What a step took in. */
typedef struct {
    Taint arguments;
    Taint context; /* The public variables, if the call is one that is sent them. */
    size_t family;
    Str put_into; /* The variable whose dict is changed, if the step is itself a `put`. */
    bool names_private_key;
    bool hides_operands, hides_output;
} Intake;

Follower follower_new(Heap *heap, bool keeps_values);
void follower_mark(const Follower *follower);
void follower_free(Follower *follower);

/* Call this for a row, then mask and use the row, then call follow_output. */
Intake follow_input(Follower *follower, const Row *row);
void follow_output(Follower *follower, const Row *row, const Intake *intake, Variable output);

/* A line could not be read, so the variable that it set is not known. */
void follow_damage(Follower *follower, Str line);

/* Whether the call is sent the public variables. A fanout's plans may be. */
bool call_sees_frame(Str adapter, Str verb);

/* Letters, digits and underscores, as the names of variables are. Any byte beyond ASCII counts as a letter.
 */
bool text_is_name(Str text);
