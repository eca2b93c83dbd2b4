/* model/yaml/symbols.h: reading the formulas of one section of a scene into one tree, for a kernel. A name is one of
 * the section's symbols, or a parameter. */
#pragma once

#include "model/yaml/formula.h"

typedef struct {
    const char *name;
    carom_term term;              /* NO_TERM until a definition has been read */
    const carom_node *definition; /* or NULL */
    bool is_being_read;
    bool is_idle; /* its definition has been read only for its faults */
} carom_symbol;

typedef struct {
    carom_scope *scope;
    carom_tree *tree;
    const carom_operators *operators; /* the caller may set them */
    DYNARRAY(carom_symbol *) all;
    void *index;            /* of those, for tsearch */
    carom_term *parameters; /* the term of each of the scope's, or ZERO */
    const carom_node *reading;
    int depth;
} carom_symbols;

/* They last as long as the scope's arena. With a NULL tree they get a new one. */
carom_status carom_symbols_create(carom_scope *scope, carom_tree *tree, carom_symbols **symbols, carom_error *err);
/* A name of Carom's own, which gives way to a parameter. */
carom_status carom_symbols_offer(carom_symbols *symbols, const char *name, carom_term term, carom_error *err);
/* The key of a node, as a name that the scene gives. With NO_TERM it stands for the node's formula. */
carom_status carom_symbols_declare(carom_symbols *symbols, const carom_node *node, carom_term term, carom_error *err);
/* Declares each key of a `define`, which may be NULL. */
carom_status carom_symbols_define(carom_symbols *symbols, const carom_node *define, carom_error *err);
/* Reads the definitions that no formula has used, for their faults. That is no use of a parameter. */
carom_status carom_symbols_check(carom_symbols *symbols, carom_error *err);
/* Of a name that it has. */
carom_status carom_symbols_term_of(carom_symbols *symbols, const char *name, carom_term *term, carom_error *err);
/* NULL if there is none. */
carom_symbol *carom_symbols_find(const carom_symbols *symbols, const char *name);

/* A formula that comes to a plain number gives a parameter, so that no kernel's source holds it. */
carom_status carom_symbols_read(carom_symbols *symbols, const carom_node *node, carom_term *term, carom_error *err);
/* The first name that a term uses from some groups of inputs, for a message. */
const char *carom_symbols_name_used(const carom_symbols *symbols, carom_term term, unsigned groups);
/* Fails if the tree has run out of room since the last formula was read. */
carom_status carom_tree_check_room(const carom_tree *tree, const carom_node *at, carom_error *err);
