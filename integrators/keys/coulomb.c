#include "integrators/keys/coulomb.h"

#include <stdlib.h>

carom_status carom_model_warn_of_net_charge(const carom_model *model, const carom_frame *frame, carom_error *err) {
    const carom_node *entry = NULL;
    for (int k = model->stage_count - 1; k >= 0; k--)
        entry = md_stage(&model->stages[k])->coulomb ? md_stage(&model->stages[k])->coulomb : entry;
    if (!entry || coulomb_is_direct(&frame->box)) return CAROM_OK;
    double sums[2] = {0};
    for (size_t i = 0; i < frame->count; i++) {
        sums[0] += frame_attribute(frame, ATTRIBUTE_charge, i);
        sums[1] += fabs(frame_attribute(frame, ATTRIBUTE_charge, i));
    }
    TRY(carom_allreduce_sum(frame->ranks, sums, COUNT_OF(sums), err));
    /* Files round their charges to single precision. */
    if (fabs(sums[0]) > 1e-7 * sums[1])
        carom_model_warn(model, entry->place, "the net charge is %.6g, so %s; if that is not meant, add counterions",
                         sums[0],
                         carom_box_closed_axis(&frame->box) == NO_CLOSED_AXIS
                             ? "a uniform background neutralises it"
                             : "a uniform background on the two faces neutralises it, which exerts no force");
    return CAROM_OK;
}

void carom_stage_describe_coulomb(const carom_stage *stage, const carom_frame *frame, const carom_device *dev,
                                  FILE *stream) {
    if (!md_stage(stage)->coulomb || !frame->attribute[ATTRIBUTE_charge]) return;
    if (coulomb_is_direct(&frame->box)) {
        fputs("           Coulomb: summed over all pairs\n", stream);
        return;
    }
    carom_pos_type *pos = calloc(frame->count + 1, sizeof *pos);
    const carom_charge_sample sample = {.box = frame->box,
                                        .ranks = frame->ranks,
                                        .count = pos ? frame->count : 0,
                                        .pos = pos,
                                        .charges = frame->attribute[ATTRIBUTE_charge],
                                        .absorbed_tag = (coord)-1};
    for (size_t i = 0; i < sample.count; i++) {
        carom_coordinates_encode(&frame->box, frame->position + 3 * i, &pos[i], &(coord){0}, &(carom_image){0});
        pos[i].tag = (coord)frame->type[i];
    }
    carom_charge_totals totals;
    carom_ewald_choice c = {0};
    if (carom_charges_total(&sample, &totals, NULL) == CAROM_OK && totals.largest > 0 &&
        carom_ewald_choose(&sample, &totals, carom_md_ewald_request(&md_stage(stage)->def, dev->is_gpu), &c, NULL) ==
            CAROM_OK)
        fprintf(stream,
                "           Coulomb: cutoff %.4g, alpha %.4g, mesh %.0f x %.0f x %.0f of order %.0f; estimated "
                "accuracy %.2g\n",
                c.cutoff, c.alpha, c.size[0], c.size[1], c.size[2], c.order, c.error * c.accuracy);
    free(pos);
}
