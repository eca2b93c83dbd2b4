/* The CPU's passes over two phases. A thread takes a group of cells along x, and first copies out the rows around it,
 * so that the arithmetic runs in plain vectors whatever the storage. */
#include "core/device/simd.h"
#include "core/grid/denormals.h"
#include "lattice/phases/at_walls.h"

enum { ROWS = 9, OWN_ROW = 4, WIDTH = GROUP + 2 };

/* Place 1 of a row is the group's first cell. */
typedef struct {
    real moments[ROWS][MOMENTS][WIDTH];
    real fractions[ROWS][WIDTH], normals[ROWS][3][WIDTH], curvatures[ROWS][WIDTH];
} staged_rows;

/* The cells of a group, or of a row beside it, with one more at each end. */
typedef struct {
    carom_cell first;
    int width;
    size_t slots[WIDTH];
} cell_row;

/* The row of the neighbour in a direction. In two dimensions only the middle three are used. */
CAROM_INLINE int row_toward(int i) { return OWN_ROW + direction_along(i, 1) + 3 * direction_along(i, 2); }
CAROM_INLINE int first_row(int d) { return d == 3 ? 0 : OWN_ROW - 1; }
CAROM_INLINE int end_row(int d) { return ROWS - first_row(d); }

CAROM_INLINE carom_cell cell_in_row(const carom_cells *cells, const cell_row *row, int place) {
    return cell_of(wrapped(row->first.x + place - 1, cells->size[0]), row->first.y, row->first.z);
}

CAROM_INLINE void find_row(const carom_cells *cells, carom_cell first, int row, cell_row *found) {
    const int *size = cells->size, width = size[0] - first.x < GROUP ? size[0] - first.x : GROUP;
    found->first = cell_of(first.x, wrapped(first.y + row % 3 - 1, size[1]), wrapped(first.z + row / 3 - 1, size[2]));
    found->width = width;
    found->slots[0] = cell_slot(cells, cell_in_row(cells, found, 0));
    found->slots[width + 1] = cell_slot(cells, cell_in_row(cells, found, width + 1));
    if (cells->slots) {
        for (int k = 0; k < width; k++)
            found->slots[k + 1] = sparse_slot(cells, cell_of(first.x + k, found->first.y, found->first.z));
    } else {
        const size_t start = cell_index(size, found->first);
        for (size_t k = 0; k < (size_t)width; k++) found->slots[k + 1] = start + k;
    }
}

/* A bit for each of the group's cells that has no cut link. */
static uint32_t bulk_cells(const carom_cells *cells, const cell_row *own) {
    uint32_t bits = 0;
    for (int k = 0; k < own->width; k++)
        bits |= (uint32_t)(cell_kind(cells, cell_of(own->first.x + k, own->first.y, own->first.z)) == CELL_BULK) << k;
    return bits;
}

CAROM_INLINE void stage_moments(int d, const carom_lbm_step_args *step, const cell_row *row,
                                real moments[MOMENTS][WIDTH]) {
    const carom_cells *cells = &step->cells;
    if (!cells->slots) {
        const real *group = (const real *)(step->from + dense_cell_offset(d, false, cells, row->first));
        for (int k = 0; k < moments_in(d); k++)
            memcpy(&moments[k][1], group + (ptrdiff_t)k * GROUP, sizeof(real[GROUP]));
    }
    for (int place = 0; place < row->width + 2; place += cells->slots ? 1 : row->width + 1) {
        const size_t offset = cells->slots ? sparse_cell_offset(d, false, (uint32_t)row->slots[place])
                                           : dense_cell_offset(d, false, cells, cell_in_row(cells, row, place));
        UNROLLED
        for (int k = 0; k < moments_in(d); k++) moments[k][place] = load_value(false, step->from + offset, k);
    }
}

static void stage_phases(const carom_mixture *mixture, const cell_row *cells, int row, staged_rows *s) {
    for (int place = 0; place < cells->width + 2; place++) {
        const carom_interface interface = mixture->interfaces[cells->slots[place]];
        s->fractions[row][place] = mixture->fractions[cells->slots[place]].value;
        s->normals[row][0][place] = interface.normal.x;
        s->normals[row][1][place] = interface.normal.y;
        s->normals[row][2][place] = interface.normal.z;
        s->curvatures[row][place] = interface.curvature;
    }
}

CAROM_INLINE link_end staged_end(int d, const staged_rows *s, int row, int place) {
    const real(*n)[WIDTH] = s->normals[row], (*m)[WIDTH] = s->moments[row];
    const carom_interface interface = {.normal = vec3_of(n[0][place], n[1][place], d == 3 ? n[2][place] : 0),
                                       .curvature = s->curvatures[row][place]};
    return link_end_of(s->fractions[row][place], interface,
                       vec3_of(m[JX][place], m[JY][place], d == 3 ? m[JZ][place] : 0));
}

CAROM_INLINE void expand_staged(int d, const staged_rows *s, int row, int place, real f[DIRECTIONS]) {
    real m[MOMENTS] = {0};
    UNROLLED
    for (int k = 0; k < moments_in(d); k++) m[k] = s->moments[row][k][place];
    expand(d, 1, m, f);
}

/* What a group's cells come to. */
typedef struct {
    real moments[MOMENTS][GROUP];
    int32_t both[GROUP], second[GROUP], is_sound[GROUP];
} stepped_group;

CAROM_INLINE void step_lane(int d, bool is_mixed, const phases_rule *rule, const staged_rows *s, int lane,
                            stepped_group *out) {
    real sent[DIRECTIONS], f[DIRECTIONS], m[MOMENTS] = {0};
    phase_gain gain = {.both = 0, .second = 0};
    const link_end own = staged_end(d, s, OWN_ROW, lane + 1);
    expand_staged(d, s, OWN_ROW, lane + 1, sent);
    f[0] = sent[0];
    UNROLLED
    for (int i = 1; i < directions_in(d); i++) {
        const int back = direction_opposite(i), row = row_toward(back), place = lane + 1 + direction_along(back, 0);
        const vec3 c = direction_vector(i);
        real leaving[DIRECTIONS];
        expand_staged(d, s, row, place, leaving);
        f[i] = is_mixed ? cross_mixed_link(d, rule, c, direction_weight(d, c), own, staged_end(d, s, row, place),
                                           leaving[i], sent[back], &gain)
                        : leaving[i];
    }
    if (!is_mixed) gain = gain_of_pure(d, own.fraction, f, sent);
    contract(d, f, m);
    out->is_sound[lane] = collide_mixture(d, is_mixed, true, rule, own, m);
    out->both[lane] = gain.both;
    out->second[lane] = gain.second;
    UNROLLED
    for (int k = 0; k < moments_in(d); k++) out->moments[k][lane] = m[k];
}

CAROM_INLINE void step_lanes(int d, bool is_mixed, phases_rule rule, const staged_rows *s, int first,
                             stepped_group *out) {
#pragma omp simd
    for (int lane = first; lane < first + LANES; lane++) step_lane(d, is_mixed, &rule, s, lane, out);
}

CAROM_INLINE void keep_group(int d, const carom_phases_args *a, const cell_row *own, uint32_t bulk, uint32_t mixed,
                             const stepped_group *out) {
    const carom_cells *cells = &a->flow.cells;
    /* The cells at walls come later, and the others are solid. */
    for (int k = 0; k < moments_in(d) && !cells->slots; k++)
        memcpy((real *)(a->flow.to + dense_cell_offset(d, false, cells, own->first)) + (ptrdiff_t)k * GROUP,
               out->moments[k], (size_t)own->width * sizeof(real));
    for (; bulk; bulk &= bulk - 1) {
        const int lane = lowest_bit(bulk);
        const size_t slot = own->slots[lane + 1];
        for (int k = 0; k < moments_in(d) && cells->slots; k++)
            ((real *)(a->flow.to + sparse_cell_offset(d, false, (uint32_t)slot)))[(ptrdiff_t)k * GROUP] =
                out->moments[k][lane];
        const phase_gain gain = {.both = out->both[lane], .second = out->second[lane]};
        if (!keep_gain(a, slot, mixed >> lane & 1, gain) || !out->is_sound[lane])
            report_fault(&a->flow, cell_in_row(cells, own, lane + 1));
    }
}

CAROM_INLINE void step_group(int d, const carom_phases_args *a, const cell_row *own, uint32_t bulk, staged_rows *s) {
    uint32_t mixed = 0;
    stage_phases(&a->flow.mixture, own, OWN_ROW, s);
    for (int lane = 0; lane < GROUP; lane++)
        mixed |= (uint32_t)interface_is_near(s->curvatures[OWN_ROW][lane + 1]) << lane;
    mixed &= bulk;
    for (int row = first_row(d); row < end_row(d); row++) {
        cell_row cells;
        find_row(&a->flow.cells, own->first, row, &cells);
        stage_moments(d, &a->flow, &cells, s->moments[row]);
        if (mixed && row != OWN_ROW) stage_phases(&a->flow.mixture, &cells, row, s);
    }
    stepped_group out = {0};
    const uint32_t lanes = (1U << LANES) - 1;
    for (int first = 0; first < GROUP; first += LANES)
        if (mixed >> first & lanes)
            step_lanes(d, true, phases_rule_of(a), s, first, &out);
        else if (bulk >> first & lanes)
            step_lanes(d, false, phases_rule_of(a), s, first, &out);
    keep_group(d, a, own, bulk, mixed, &out);
}

/* Returns whether the cell has an interface near it. */
CAROM_INLINE int find_in_lane(int d, staged_rows *s, int lane) {
    real(*logits)[WIDTH] = s->fractions;
    const real logit = logits[OWN_ROW][lane + 1];
    real rises[DIRECTIONS] = {0}, unevenness = PURE_LOGIT - real_abs(logit);
    UNROLLED
    for (int i = 1; i < directions_in(d); i++) {
        rises[i] = logits[row_toward(i)][lane + 1 + direction_along(i, 0)] - logit;
        unevenness += real_abs(rises[i]);
    }
    const carom_interface found = interface_from(d, logit, rises);
    s->normals[OWN_ROW][0][lane] = found.normal.x;
    s->normals[OWN_ROW][1][lane] = found.normal.y;
    s->normals[OWN_ROW][2][lane] = found.normal.z;
    s->curvatures[OWN_ROW][lane] = found.curvature;
    return unevenness > 0;
}

/* The logits are staged in place of the fractions. */
CAROM_INLINE void find_in_group(int d, const carom_phases_args *a, const cell_row *own, uint32_t bulk, staged_rows *s) {
    const real first = a->logits[own->slots[lowest_bit(bulk) + 1]];
    int is_uneven = real_abs(first) < PURE_LOGIT, is_near[GROUP] = {0};
    for (int row = first_row(d); row < end_row(d); row++) {
        cell_row cells;
        find_row(&a->flow.cells, own->first, row, &cells);
        for (int place = 0; place < own->width + 2; place++) {
            s->fractions[row][place] = a->logits[cells.slots[place]];
            is_uneven |= s->fractions[row][place] != first;
        }
    }
    if (is_uneven) {
#pragma omp simd
        for (int lane = 0; lane < GROUP; lane++) is_near[lane] = find_in_lane(d, s, lane);
    }
    for (; bulk; bulk &= bulk - 1) {
        const int lane = lowest_bit(bulk);
        real(*n)[WIDTH] = s->normals[OWN_ROW];
        const carom_interface found = {.normal = vec3_of(n[0][lane], n[1][lane], n[2][lane]),
                                       .curvature = s->curvatures[OWN_ROW][lane]};
        if (is_near[lane])
            keep_interface(a, own->slots[lane + 1], s->fractions[OWN_ROW][lane + 1], found);
        else
            keep_no_interface(a, own->slots[lane + 1], s->fractions[OWN_ROW][lane + 1]);
    }
}

CAROM_INLINE void visit_group(int d, const carom_phases_args *a, carom_cell first, staged_rows *s) {
    const carom_cells *cells = &a->flow.cells;
    if (cells->slots && !sparse_word(cells, first).is_stored) return;
    cell_row own;
    find_row(cells, first, OWN_ROW, &own);
    const uint32_t bulk = bulk_cells(cells, &own);
    if (bulk && a->job == PHASES_STEP) step_group(d, a, &own, bulk, s);
    if (bulk && a->job == PHASES_FIND_INTERFACE) find_in_group(d, a, &own, bulk, s);
}

CAROM_INLINE uint64_t visit_wall(int dimensions, const carom_phases_args *a, int index) {
    const int d = dimensions == 2 ? 2 : 3;
    if (a->job == PHASES_STEP) return step_mixture_at_wall(d, a, index);
    find_interface_at_wall(d, a, index);
    return 0;
}

void SIMD_NAME(carom_phases_cpu)(const carom_phases_args *a, int threads) {
    const carom_cells *cells = &a->flow.cells;
    const bool is_flat = cells->dimensions == 2;
    const int *size = cells->size, rows_a_layer = is_flat ? 1 : size[1];
    mass_counts sum = {0};
    uint64_t admitted = 0;
    if (a->job == PHASES_STEP) mass_balance_prepare_next(&a->flow);
#pragma omp parallel num_threads(threads) reduction(+ : admitted)
    {
        const unsigned mode = denormals_flush();
        staged_rows staged = {0};
#pragma omp for schedule(static, 8)
        for (int row = cells->begin * rows_a_layer; row < cells->end * rows_a_layer; row++)
            for (carom_cell first = {0, row % size[1], row / size[1]}; first.x < size[0]; first.x += GROUP)
                is_flat ? visit_group(2, a, first, &staged) : visit_group(3, a, first, &staged);
#pragma omp for schedule(static, 256) nowait
        for (int index = 0; index < a->boundaries.count; index++)
            admitted += is_flat ? visit_wall(2, a, index) : visit_wall(3, a, index);
        denormals_restore(mode);
    }
    sum.admitted = admitted;
    mass_balance_add(&a->flow, sum);
}
