/* What the fluid does and keeps on its way to a steady state. lattice/case/acceleration.h decides when. */
#include "lattice/lbm.h"

static carom_status keep_earlier(const carom_array *like, carom_array *earlier, carom_error *err) {
    return earlier->data
               ? CAROM_OK
               : carom_array_create_pitched(like->device, CAROM_DEVICE, like->width, like->rows, earlier, err);
}

/* The flow then moves by far more than each step changes it, so the rounding of those steps must have no bias. */
static carom_status keep_earlier_flow(carom_lbm *f, carom_error *err) {
    if (fluid_may_stall(f) && !f->is_incremental) carom_lbm_drop_graphs(f);
    f->is_incremental = fluid_may_stall(f);
    return keep_earlier(&f->moments[0], &f->earlier, err);
}

carom_status carom_lbm_extrapolate(carom_lbm *f, double share, unsigned scalars, carom_error *err) {
    if (!fluid_is_frozen(f)) {
        TRY(keep_earlier_flow(f, err));
        carom_lbm_queue_extrapolation(f, -1, f->earlier.data, share);
    }
    for (int k = 0; k < f->layout.scalars; k++) {
        if (!(scalars >> k & 1)) continue;
        TRY(keep_earlier(&f->scalars[k].cells[0], &f->scalars[k].earlier, err));
        carom_lbm_queue_extrapolation(f, k, f->scalars[k].earlier.data, share);
    }
    return carom_lbm_refresh_halos(f, err);
}

static void forget_earlier(carom_lbm *f) {
    carom_array_destroy(&f->earlier);
    for (int k = 0; k < f->layout.scalars; k++) carom_array_destroy(&f->scalars[k].earlier);
}

void carom_lbm_let_scalars_lead(carom_lbm *f, double longest) {
    f->scalar_step = longest;
    carom_scalars_configure(f);
    carom_lbm_drop_graphs(f);
}

void carom_lbm_settle(carom_lbm *f, double longest) {
    forget_earlier(f);
    f->has_settled = true;
    carom_lbm_let_scalars_lead(f, longest);
}

void carom_lbm_unsettle(carom_lbm *f) {
    forget_earlier(f);
    if (f->scalar_step > 0) carom_lbm_let_scalars_lead(f, 0);
    if (!fluid_is_frozen(f)) return;
    /* Its entries belong to the steps before the flow froze. */
    *(carom_mass_balance *)f->host_mass_balance.data = (carom_mass_balance){.fault = NO_FAULT};
    carom_array_copy(&f->mass_balance, &f->host_mass_balance);
    f->has_settled = false;
    carom_lbm_drop_graphs(f);
}

void carom_lbm_archive_settling(carom_lbm *f, carom_archive *a) {
    carom_error err;
    if (carom_archive_holds(a, "fluid.scalar_step", f->scalar_step > 0)) {
        ARCHIVE(a, "fluid.scalar_step", f->scalar_step);
        ARCHIVE(a, "fluid.has_settled", f->has_settled);
        carom_archive_expect(a, f->scalar_step > 0, "step of the scalars");
    }
    if (carom_archive_holds(a, "fluid.earlier", f->earlier.data)) {
        carom_archive_keep_error(a, keep_earlier_flow(f, &err), &err);
        if (f->earlier.data)
            carom_lbm_archive_cells(f, a, "fluid.earlier", fluid_word_type(f), &f->earlier, fluid_words(f));
    }
    for (int k = 0; k < f->layout.scalars; k++) {
        carom_scalar *s = &f->scalars[k];
        char name[64];
        if (!carom_archive_holds(a, carom_item_name(name, "scalars", k, "earlier"), s->earlier.data)) continue;
        carom_archive_keep_error(a, keep_earlier(&s->cells[0], &s->earlier, &err), &err);
        if (s->earlier.data) carom_lbm_archive_cells(f, a, name, ITEM_UINT32, &s->earlier, 1);
    }
}
