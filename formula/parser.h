/* formula/parser.h: from the text of a formula to its term. docs/formulas.md has the grammar. */
#pragma once

#include "core/error.h"
#include "formula/tree.h"

enum { LONGEST_NAME = 160, DEEPEST_NESTING = 1000 };

/* Functions that one section of a scene adds to the grammar. */
typedef struct {
    const char *const *names; /* ends with NULL */
    /* A failure is passed on with its place. */
    carom_status (*apply)(void *context, int name, int count, const carom_term *arguments, carom_term *term,
                          carom_error *err);
    void *context;
} carom_operators;

typedef struct {
    carom_tree *tree;
    const carom_operators *operators; /* or NULL */
    /* Gives a name its term. A failure is passed on as it is. */
    carom_status (*find_name)(void *context, const char *name, carom_term *term, carom_error *err);
    /* Completes the message for a fault in the text, with where that stands. */
    void (*locate)(void *context, carom_error *err);
    void *context;
    bool chains_comparisons; /* a < b < c is taken for (a < b) < c, and not refused */
} carom_parser;

/* Ends with NULL. */
extern const char *const carom_function_names[];

carom_status carom_parse(const carom_parser *parser, const char *text, carom_term *term, carom_error *err);
/* Letters, digits, '_' and '.': how many of those begin the text. */
size_t carom_name_length(const char *text);
