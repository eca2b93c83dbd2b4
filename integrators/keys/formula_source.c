/* What takes the place of forces/runtime/example_forces.h, and the constants that go with it. */
#include "formula/source.h"
#include "integrators/keys/formula_terms.h"

#include <stdlib.h>

static int results_of(const carom_kernel_terms *terms) { return terms->forms > 0 ? 2 * terms->forms : 4; }

static unsigned inputs_used(carom_tree *tree, const carom_kernel_terms *terms) {
    unsigned slots = 0;
    carom_pass_begin(tree);
    for (int k = 0; k < results_of(terms); k++) carom_pass_add(tree, terms->results[k], 1U << IN_KERNEL);
    for (size_t k = 0; k < tree->order.count; k++) {
        const carom_operation o = term_operation(tree, tree->order.items[k]);
        if (o.op == OP_INPUT && o.group == IN_KERNEL) slots |= 1U << o.slot;
    }
    return slots;
}

static void write_source(carom_source_writer *w, const carom_kernel_terms *terms) {
    fprintf(w->stream, "%s#define USED_INPUTS %u\n#define FORMS %d\n#include \"forces/runtime/loads.h\"\n",
            terms->needs_double || sizeof(real) == sizeof(double) ? "#define LANES_OF_DOUBLE\n" : "",
            inputs_used(w->tree, terms), terms->forms);
    if (terms->forms == 0) {
        carom_source_write_function(w, "FORCE_FUNCTION(of_place)", results_of(terms), terms->results);
        return;
    }
    fputs("CAROM_INLINE void FORCE_FUNCTION(of_distance) {\n    switch (form) {\n    default:\n", w->stream);
    for (int form = 0; form < terms->forms; form++) {
        fprintf(w->stream, "    case %d: {\n", form + 1);
        carom_source_write_body(w, 2, terms->results + 2 * (size_t)form);
        fputs("    } break;\n", w->stream);
    }
    fputs("    }\n}\n", w->stream);
}

static carom_status write_kernels(carom_arena *arena, carom_force_formulas *formulas, carom_source_writer *w,
                                  carom_formula_set *set, carom_error *err) {
    static const char *const PATHS[FORMULA_KERNELS] = {[FORMULAS_OF_PLACE] = "forces/runtime/place.c",
                                                       [FORMULAS_OF_PAIRS] = "forces/runtime/pairs.c",
                                                       [FORMULAS_OF_GROUPS] = "forces/runtime/groups.c",
                                                       [FORMULAS_OF_GYRATION] = "forces/runtime/place.c"};
    for (int k = 0; k < FORMULA_KERNELS; k++) {
        if (!formulas->of[k].first) continue;
        char *text = NULL;
        size_t length;
        w->stream = open_memstream(&text, &length);
        if (!w->stream) return carom_out_of_memory(err);
        write_source(w, &formulas->of[k]);
        set->defs[k] =
            (carom_kernel_def){.path = PATHS[k],
                               .example = "forces/runtime/example_forces.h",
                               .is_rough = true,
                               .generated = fclose(w->stream) == 0 ? carom_arena_print(arena, "%s", text) : NULL};
        free(text);
        if (!set->defs[k].generated) return carom_out_of_memory(err);
        TRY(carom_tree_check_room(w->tree, formulas->of[k].first, err));
    }
    set->constant_count = (int)w->constants.count;
    TRY_TAKE(arena, formulas->constants, w->constants.count, err);
    TRY_TAKE(arena, formulas->values, w->tree->terms.count, err);
    for (size_t k = 0; k < w->constants.count; k++) formulas->constants[k] = w->constants.items[k];
    return CAROM_OK;
}

carom_status carom_stage_write_formulas(carom_model *model, carom_stage *stage, carom_error *err) {
    carom_md_stage *md = md_stage_to_fill(stage);
    if (!md->formulas) return CAROM_OK;
    carom_source_writer writer = {.tree = md->formulas->tree,
                                  .inputs = {[IN_KERNEL] = "in[%d]",
                                             [UNIFORM_DRAWS] = "uniform_draw(stream, %d)",
                                             [NORMAL_DRAWS] = "normal_draw(stream, %d)"}};
    const carom_status status = write_kernels(&model->arena, md->formulas, &writer, &md->def.forces.formulas, err);
    carom_source_writer_free(&writer);
    md->def.terms[md->def.term_count++] = &carom_term_of_formulas;
    return status;
}

void carom_stage_formula_constants(const carom_stage *stage, const double times[2], double *constants) {
    const carom_force_formulas *formulas = md_stage(stage)->formulas;
    if (!formulas) return;
    carom_tree_evaluate(formulas->tree, formulas->tree->terms.count, (const double *[INPUT_GROUPS]){[IN_TIMES] = times},
                        formulas->values);
    for (int k = 0; k < md_stage(stage)->def.forces.formulas.constant_count; k++)
        constants[k] = formulas->values[formulas->constants[k]];
}

void carom_stage_add_compiled_field(const carom_stage *stage, const double times[2], const dvec *points, size_t count,
                                    dvec *fields) {
    const carom_force_formulas *formulas = md_stage(stage)->formulas;
    for (size_t k = 0; k < count && formulas && formulas->of[FORMULAS_OF_GYRATION].first; k++) {
        const double in[PLACE_INPUTS] = {points[k].x, points[k].y, points[k].z, [PLACE_MASS] = 1, [PLACE_CHARGE] = 1},
                     *values = formulas->values;
        const carom_term *results = formulas->of[FORMULAS_OF_GYRATION].results;
        carom_tree_evaluate(formulas->tree, formulas->tree->terms.count, (const double *[INPUT_GROUPS]){in, times},
                            formulas->values);
        fields[k] = dvec_add_scaled(fields[k], dvec_of(values[results[0]], values[results[1]], values[results[2]]), 1);
    }
}

bool carom_stage_formulas_vary(const carom_stage *stage) {
    const carom_force_formulas *formulas = md_stage(stage)->formulas;
    bool varies = false;
    for (int k = 0; formulas && k < md_stage(stage)->def.forces.formulas.constant_count; k++)
        varies |= term_varies(formulas->tree, formulas->constants[k]);
    return varies;
}

carom_status carom_stages_compile_formulas(carom_model *model, carom_kernels *kernels, carom_device *dev,
                                           carom_error *err) {
    for (carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++) {
        carom_md_stage *md = md_stage_to_fill(stage);
        for (carom_formula_kernel k = 0; md && md->formulas && k < FORMULA_KERNELS; k++) {
            carom_formula_set *set = &md->def.forces.formulas;
            if (!formula_set_has(set, k)) continue;
            const carom_status status = carom_kernel_provide(kernels, dev, set->defs[k], &set->kernels[k], err);
            if (status == CAROM_BAD_INPUT) carom_place_prefix(md->formulas->of[k].first->place, err);
            TRY(status);
        }
    }
    return CAROM_OK;
}

/* The terms whose entries they are say what they do to the momentum. */
const carom_force_term carom_term_of_formulas = {.keeps_momentum = true};
