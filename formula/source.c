#include "formula/source.h"

#include "formula/rewrite.h"

#include <stdlib.h>

#define FUNCTION_NAME(name) [OP_##name] = "number_" #name,
static const char *const CALLS[] = {[OP_POWER] = "number_pow",     [OP_ATAN2] = "number_atan2",
                                    [OP_LESS] = "number_less",     [OP_LESS_OR_EQUAL] = "number_less_or_equal",
                                    [OP_EQUAL] = "number_equal",   [OP_UNEQUAL] = "number_unequal",
                                    [OP_AND] = "number_and",       [OP_OR] = "number_or",
                                    [OP_SELECT] = "number_select", [OP_NEGATE] = "-",
                                    CAROM_FUNCTIONS(FUNCTION_NAME)};
static const char SIGNS[COUNT_OF(CALLS)] = {
    [OP_ADD] = '+', [OP_SUBTRACT] = '-', [OP_MULTIPLY] = '*', [OP_DIVIDE] = '/'};

static unsigned spelt_groups(const carom_source_writer *w) {
    unsigned groups = 0;
    for (int group = 0; group < INPUT_GROUPS; group++) groups |= (unsigned)(w->inputs[group] != NULL) << group;
    return groups;
}

static int place_in(carom_source_writer *w, carom_terms *list, carom_term term) {
    for (size_t k = 0; k < list->count; k++)
        if (list->items[k] == term) return (int)k;
    w->tree->is_full |= !APPEND(*list, term);
    return (int)list->count - 1;
}

/* Returns false if neither operand of the sum or the difference is a product that the kernel computes. */
static bool write_fused(const carom_source_writer *w, carom_operation o, unsigned spelt) {
    const carom_operation *terms = w->tree->terms.items;
    for (int k = 1; k >= 0 && (o.op == OP_ADD || o.op == OP_SUBTRACT); k--) {
        const carom_operation *product = &terms[o.of[k]];
        if (product->op != OP_MULTIPLY || !(product->uses & spelt)) continue;
        const bool subtracts = o.op == OP_SUBTRACT;
        fprintf(w->stream, "number_fma(%sv%d, v%d, %sv%d)", subtracts && k == 1 ? "-" : "", terms[product->of[0]].image,
                terms[product->of[1]].image, subtracts && k == 0 ? "-" : "", terms[o.of[1 - k]].image);
        return true;
    }
    return false;
}

/* Its operands have been written, and have the numbers of their variables as images. */
static void write_value(carom_source_writer *w, carom_term term, unsigned spelt) {
    const carom_operation o = w->tree->terms.items[term];
    int of[3] = {0};
    for (int k = 0; k < 3 && o.of[k] != NO_TERM; k++) of[k] = w->tree->terms.items[o.of[k]].image;
    const bool suits_float = o.value == 0 || (fabs(o.value) > 1e-30 && fabs(o.value) < 1e30);
    if (o.op == OP_NUMBER && suits_float && (!w->is_generic || term <= ONE)) {
        fprintf(w->stream, "spread((scalar)%a)", o.value);
    } else if (!(o.uses & spelt)) {
        fprintf(w->stream, "spread((scalar)constants[%d])", place_in(w, &w->constants, term));
    } else if (o.op == OP_INPUT) {
        fprintf(w->stream, w->inputs[o.group], w->is_generic ? place_in(w, &w->gathered, term) : o.slot);
    } else if (SIGNS[o.op]) {
        if (!w->fuses || !write_fused(w, o, spelt)) fprintf(w->stream, "v%d %c v%d", of[0], SIGNS[o.op], of[1]);
    } else {
        fprintf(w->stream, "%s(v%d", CALLS[o.op], of[0]);
        for (int k = 1; k < 3 && o.of[k] != NO_TERM; k++) fprintf(w->stream, ", v%d", of[k]);
        fputc(')', w->stream);
    }
}

/* Each result is stored as soon as it is known, which keeps few values alive in a large system. */
void carom_source_write_body(carom_source_writer *w, int count, const carom_term *terms) {
    enum { MANY_RESULTS = 200, RESULTS_A_BARRIER = 32 };
    carom_tree *tree = w->tree;
    carom_term *expanded = calloc((size_t)count + 1, sizeof *expanded);
    tree->is_full |= !expanded;
    if (!expanded) return;
    carom_expand_powers(tree, count, terms, expanded);
    const unsigned spelt = spelt_groups(w);
    size_t written = 0;
    carom_pass_begin(tree);
    for (int k = 0; k < count && !tree->is_full; k++) {
        carom_pass_add(tree, expanded[k], spelt);
        for (; written < tree->order.count; written++) {
            const carom_term term = tree->order.items[written];
            tree->terms.items[term].image = (carom_term)written;
            fprintf(w->stream, "    const number v%zu = ", written);
            write_value(w, term, spelt);
            fputs(";\n", w->stream);
        }
        fprintf(w->stream, "    out[%d] = v%d;\n", k, tree->terms.items[expanded[k]].image);
        if (count > MANY_RESULTS && k % RESULTS_A_BARRIER == 0) fputs("    COMPILER_BARRIER;\n", w->stream);
    }
    free(expanded);
}

void carom_source_write_function(carom_source_writer *w, const char *head, int count, const carom_term *terms) {
    /* A larger one gains nothing from being inlined, and would take long to compile at each call. */
    enum { LARGEST_INLINED = 400 };
    carom_pass_begin(w->tree);
    for (int k = 0; k < count; k++) carom_pass_add(w->tree, terms[k], spelt_groups(w));
    fprintf(w->stream, "%s void %s {\n", w->tree->order.count > LARGEST_INLINED ? "CAROM_SELDOM" : "CAROM_INLINE",
            head);
    carom_source_write_body(w, count, terms);
    fputs("}\n", w->stream);
}

void carom_source_writer_free(carom_source_writer *w) {
    free(w->constants.items);
    free(w->gathered.items);
    w->constants = w->gathered = (carom_terms){0};
}
