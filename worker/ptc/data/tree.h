/*
 * Maps and sets: B-trees in key order. Nothing is hashed, so no choice of keys makes them slow, and every
 * walk visits keys in the same order. A set is a map whose values are nil. Keys match exactly here.
 */
#pragma once

#include "worker/ptc/lisp.h"

typedef struct {
    Term key, value;
} Pair;

/* NULL if absent. */
const Pair *tree_find(Lisp *lisp, Term tree, Term key);

/* As a program reads: then the name as the other of keyword and string, then both with `_` for each `-`. */
const Pair *tree_find_flexibly(Lisp *lisp, Term tree, Term key);

/* A map's value, found flexibly, or a set's member. NULL if absent, or if `collection` is neither. */
const Term *tree_read(Lisp *lisp, Term collection, Term key);

/* These make `*tree` the new tree; other copies stay as they were. */
void tree_put(Lisp *lisp, Term *tree, Term key, Term value);
void tree_remove(Lisp *lisp, Term *tree, Term key);

/*
 * For building a tree that began empty and that nothing else has seen: these change it in place.
 * tree_slot gives where the key's value is kept until the next change; that is vacant if the key is new.
 */
Term tree_with_room(Lisp *lisp, TermType type, size_t count);
Term *tree_slot(Lisp *lisp, Term *tree, Term key);
void tree_add(Lisp *lisp, Term *tree, Term key, Term value);

/* A set of the items, or a map of keys and values in turn. */
Term tree_of(Lisp *lisp, TermType type, const Term *items, size_t count);

/* The most that fit one of the heap's small objects. A map built from no more than these is one leaf. */
enum { PAIRS_MAX = 15 };

/* Makes `*map`, which is one leaf, a copy whose values the caller may set. */
Pair *tree_copy_leaf(Lisp *lisp, Term *map);

/* Each level takes seven times the insertions of the one below, so the step limit comes long before this. */
enum { TREE_LEVELS_MAX = 16 };

typedef struct {
    const Block *nodes[TREE_LEVELS_MAX];
    uint8_t next[TREE_LEVELS_MAX];
    int depth;
} TreeWalk;

/* Nil walks as an empty tree. */
void tree_walk(TreeWalk *walk, Term tree);

/* NULL after the last. */
const Pair *tree_next(TreeWalk *walk);

typedef enum { TREE_KEYS, TREE_VALUES, TREE_ENTRIES } TreePart;

/* A vector. */
Term tree_list(Lisp *lisp, Term tree, TreePart part);
