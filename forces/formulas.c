#include "core/random.h"
#include "forces/forces.h"

static carom_status fill_pair_forms(carom_force_setting *s, carom_formulas *out, carom_error *err) {
    const int types = out->types = s->set->pairs.types;
    carom_pair_form *forms;
    TRY_TAKE(&s->scratch, forms, types * types, err);
    for (int k = 0; k < types * types; k++) {
        const carom_pair_def *pair = carom_pair_acting(s->set->pairs, CAROM_FORMULA, k / types, k % types);
        if (!pair || !pair->form) continue;
        const bool is_swapped = pair->is_lopsided && pair->between[0] != k / types;
        forms[k] = (carom_pair_form){.form = pair->form + is_swapped,
                                     .excluded = carom_force_marks(s->tables, pair->excluded),
                                     .cutoff2 = (real)pow(pair->cutoff / s->units.length, 2)};
    }
    TRY_UPLOAD(s, out->pair_forms, forms, types * types, err);
    return CAROM_OK;
}

static carom_status fill_group_forms(carom_force_setting *s, int kind, carom_formulas *out, carom_error *err) {
    const size_t types = bond_set_types(&s->set->bonds, kind);
    int *forms, any = 0;
    TRY_TAKE(&s->scratch, forms, types, err);
    for (size_t k = 0; k < types; k++) any |= forms[k] = s->set->bonds.defs[kind][k].form;
    if (!any) return CAROM_OK;
    TRY_UPLOAD(s, out->group_forms[kind], forms, types, err);
    out->group_starts[kind] = s->tables->linked[kind].starts;
    out->group_links[kind] = s->tables->linked[kind].words;
    return CAROM_OK;
}

carom_status carom_fill_formulas(carom_force_setting *s, carom_formula_set set, carom_formulas *out, carom_error *err) {
    bool has_any = false;
    for (carom_formula_kernel k = 0; k < FORMULA_KERNELS; k++) has_any |= formula_set_has(&set, k);
    if (!has_any) return CAROM_OK;
    *out = (carom_formulas){.kernels = s->set->formulas.kernels,
                            .constant_count = set.constant_count,
                            .units = s->units,
                            .origin = dvec_from(s->box->origin),
                            .seed = s->seed,
                            .purpose = RANDOM_FORCE};
    for (carom_formula_kernel k = 0; (int)k < LOAD_KERNELS; k++) out->adds_loads |= formula_set_has(&set, k);
    TRY_UPLOAD(s, out->constants, NULL, set.constant_count * SETPOINT_STEPS + 1, err);
    TRY_UPLOAD(s, out->moment, NULL, 1, err);
    if (formula_set_has(&set, FORMULAS_OF_PAIRS)) TRY(fill_pair_forms(s, out, err));
    for (int kind = 0; kind < GROUP_KINDS; kind++) TRY(fill_group_forms(s, kind, out, err));
    return CAROM_OK;
}
