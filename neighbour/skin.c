#include "neighbour/skin.h"

enum { FIRST_REVIEW = 200, REVIEW_PERIOD = 1600 };

/* Costs are in units of one listed pair in one step, fitted to the melt. */
typedef struct {
    double per_particle;    /* what a step costs beside the pairs */
    double rebuild_ratio;   /* a rebuild over a step */
    double rebuild_latency; /* what a rebuild costs however few the particles are */
} cost_model;

static const cost_model CPU_COSTS = {.per_particle = 25, .rebuild_ratio = 4, .rebuild_latency = 0},
                        GPU_COSTS = {.per_particle = 20, .rebuild_ratio = 3.8, .rebuild_latency = 4e6};

/* Measured: a list lasts as this power of its skin. */
static const double LIFETIME_POWER = 0.8;

double carom_skin_widest(const carom_nlist_def *def) {
    const carom_box narrowest = list_narrowest_box(def), *box = &narrowest;
    const double cutoff = list_cutoff(def);
    double widest = carom_levels_short_cutoff(&def->levels);
    if (def->ranks > 0) widest = cutoff > 0 ? fmin(widest, def->leeway) : def->leeway;
    for (int axis = 0; axis < box->dimensions; axis++) {
        /* A reference position's offset must fit a signed coordinate. */
        widest = fmin(widest, carom_box_width(box, axis) / 2);
        /* In a tilted box, the image within half an edge is the nearest only out to half the width. */
        if (box->periodic[axis] && carom_box_is_tilted(box))
            widest = fmin(widest, fmax(0, 0.9999 * carom_box_width(box, axis) / 2 - cutoff));
    }
    return widest;
}

double carom_skin_initial(const carom_nlist_def *def) {
    if (list_cutoff(def) == 0) return carom_skin_widest(def);
    return fmin(0.12 * carom_levels_short_cutoff(&def->levels), carom_skin_widest(def));
}

int64_t carom_skin_next_review(int64_t since, int64_t step) {
    int64_t age = FIRST_REVIEW;
    while (age < REVIEW_PERIOD && since + age <= step) age *= 2;
    return since + (since + age > step ? age : ((step - since) / REVIEW_PERIOD + 1) * REVIEW_PERIOD);
}

static double cost_per_step(const carom_nlist *list, carom_nlist_record record, double skin) {
    const carom_nlist_def *def = &list->def;
    const cost_model costs = list->device->is_gpu ? GPU_COSTS : CPU_COSTS;
    const double count = list->rebuild.particles.total / fmax(1, def->ranks);
    const double cutoff = carom_levels_short_cutoff(&def->levels);
    double pairs = 0.85 * record.longest_row * pow((cutoff + skin) / (cutoff + def->skin), def->box.dimensions);
    double step = fmin(pairs, count) + costs.per_particle;
    double lifetime =
        fmax(1, (double)record.steps / ((double)record.rebuilds + 0.5) * pow(skin / def->skin, LIFETIME_POWER));
    return step + (costs.rebuild_ratio * step + costs.rebuild_latency / count) / lifetime;
}

double carom_skin_review(const carom_nlist *list, carom_nlist_record record) {
    const carom_nlist_def *def = &list->def;
    /* With no rebuild there is nothing to go by, and little to gain. */
    if (def->skin == 0 || record.rebuilds == 0 || record.longest_row == 0) return def->skin;
    const double widest = carom_skin_widest(def), cutoff = carom_levels_short_cutoff(&def->levels);
    double best = def->skin, least = 0.99 * cost_per_step(list, record, def->skin);
    for (int rung = -8; rung <= 8; rung++) {
        double skin = fmin(widest, fmax(0.02 * cutoff, def->skin * exp2(rung / 8.0)));
        double cost = cost_per_step(list, record, skin);
        if (cost < least) {
            best = skin;
            least = cost;
        }
    }
    return best;
}
