/* Pair formulas over one particle's row, with a neighbour in each lane. */
#include "forces/runtime/example_forces.h"

/* A block of a row is gathered before it is computed. In one loop, the chain from an index to its force would be too
 * long for the processor to overlap with the next. */
#ifdef __CUDACC__
enum { BLOCK = LIST_WORD };
#else
enum { BLOCK = 128 };
#endif
enum { QUAD = 4 };

typedef struct {
    coord pos[4][BLOCK]; /* x, y, z and the type */
    int entries[BLOCK];
    scalar diameters[BLOCK], charges[BLOCK];
} row_block;

typedef struct {
    number d[3], in[PAIR_INPUTS], cutoff2;
    whole form;
} neighbours;

typedef struct {
    number force[3], energy, virial[6];
} lane_loads;

#ifdef __clang__
#define SHUFFLE __builtin_shufflevector
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (quad){__VA_ARGS__})
#endif

CAROM_INLINE void gather_positions(const carom_pos_type *pos, const int others[QUAD], int at, row_block *block) {
#ifdef __CUDACC__
    UNROLLED
    for (int k = 0; k < QUAD; k++) {
        const carom_pos_type other = pos_load(pos + others[k]);
        block->pos[0][at + k] = other.x;
        block->pos[1][at + k] = other.y;
        block->pos[2][at + k] = other.z;
        block->pos[3][at + k] = other.tag;
    }
#else
    typedef coord quad __attribute__((vector_size(sizeof *pos), aligned(16), may_alias));
    const quad a = *(const quad *)(pos + others[0]), b = *(const quad *)(pos + others[1]);
    const quad c = *(const quad *)(pos + others[2]), d = *(const quad *)(pos + others[3]);
    const quad ab = SHUFFLE(a, b, 0, 4, 1, 5), ba = SHUFFLE(a, b, 2, 6, 3, 7);
    const quad cd = SHUFFLE(c, d, 0, 4, 1, 5), dc = SHUFFLE(c, d, 2, 6, 3, 7);
    const quad by_axis[4] = {SHUFFLE(ab, cd, 0, 1, 4, 5), SHUFFLE(ab, cd, 2, 3, 6, 7), SHUFFLE(ba, dc, 0, 1, 4, 5),
                             SHUFFLE(ba, dc, 2, 3, 6, 7)};
    UNROLLED
    for (int k = 0; k < 4; k++) memcpy(block->pos[k] + at, by_axis + k, sizeof *by_axis);
#endif
}

typedef struct CAROM_ALIGNED {
    int entries[QUAD];
} row_quad;

/* Returns how many it holds, in whole vectors. Past the end of the row they are the particle itself. */
CAROM_INLINE int gather_block(const carom_rows *rows, const carom_particles *p, int i, int first, int left,
                              row_block *block) {
    const row_quad own = {{i, i, i, i}};
    int at = 0;
    do {
        const row_quad quad =
            at == 0 || at < left ? *(const row_quad *)(rows->entries + rows_index(rows, i, first + at)) : own;
        int others[QUAD];
        UNROLLED
        for (int k = 0; k < QUAD; k++) {
            block->entries[at + k] = quad.entries[k];
            others[k] = quad.entries[k] & rows->index_mask;
            if (uses_input(PAIR_D2) && p->diameter) block->diameters[at + k] = (scalar)p->diameter[others[k]];
            if (uses_input(PAIR_Q2) && p->charge) block->charges[at + k] = (scalar)p->charge[others[k]];
        }
        gather_positions(p->pos, others, at, block);
        at += QUAD;
    } while (at < BLOCK && (at < left || at % LANES != 0));
    return at;
}

/* The particle itself and an excluded partner get a cutoff of 0. */
CAROM_INLINE void unpack(const carom_formulas *f, const carom_particles *p, int i, const row_block *block, int at,
                         neighbours *n) {
    const carom_pos_type me = pos_load(p->pos + i);
    const carom_pair_form *forms = f->pair_forms + (size_t)me.tag * (size_t)f->types;
    whole entry, form = spread_whole(forms->form), excluded = spread_whole(forms->excluded);
    scalar d[3][LANES];
    EACH_LANE (lane) {
        d[0][lane] = (scalar)(coord_delta)(me.x - block->pos[0][at + lane]);
        d[1][lane] = (scalar)(coord_delta)(me.y - block->pos[1][at + lane]);
        d[2][lane] = (scalar)(coord_delta)(me.z - block->pos[2][at + lane]);
    }
    UNROLLED
    for (int axis = 0; axis < 3; axis++) memcpy(&n->d[axis], d[axis], sizeof(number));
    UNROLLED
    EACH_LANE (lane) LANE(entry, lane) = block->entries[at + lane];
    n->cutoff2 = N(forms->cutoff2);
    if (f->types > 1) {
        UNROLLED
        EACH_LANE (lane) {
            const carom_pair_form own = forms[block->pos[3][at + lane]];
            LANE(n->cutoff2, lane) = (scalar)own.cutoff2;
            LANE(form, lane) = own.form;
            LANE(excluded, lane) = own.excluded;
        }
    }
    n->cutoff2 = pick((entry != i) & ((entry & excluded) == 0), n->cutoff2, N(0));
    n->form = form;
    if (uses_input(PAIR_D2) && p->diameter) memcpy(&n->in[PAIR_D2], block->diameters + at, sizeof(number));
    if (uses_input(PAIR_Q2) && p->charge) memcpy(&n->in[PAIR_Q2], block->charges + at, sizeof(number));
}

CAROM_INLINE void add_neighbours(const carom_formula_job *job, const carom_force_args *now, neighbours *n,
                                 bool measures, lane_loads *sums) {
    const carom_formulas *f = &job->formulas;
    const carom_matrix m = now->to_length;
    const number d[3] = {(scalar)m.xx * n->d[0] + (scalar)m.xy * n->d[1] + (scalar)m.xz * n->d[2],
                         (scalar)m.yy * n->d[1] + (scalar)m.yz * n->d[2], (scalar)m.zz * n->d[2]};
    const number r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
    const truth is_near = r2 < n->cutoff2;
    /* Soft particles may lie on top of each other, and then push in no direction. */
    n->in[PAIR_R] = number_sqrt(greatest(r2, N(1e-20))) * (scalar)f->units.length;
    number over_r = N(0), energy = N(0);
    for (int form = 1; form <= FORMS; form++) {
        const truth acts = is_near & (n->form == form);
        if (FORMS > 1 && !any_lane(acts)) continue;
        number out[2];
        of_distance(constants_at(f, now->step), form, NULL, n->in, out);
        over_r = pick(acts, out[0] * (scalar)(f->units.length * f->units.length / f->units.energy), over_r);
        energy = pick(acts, out[1], energy);
    }
    UNROLLED
    for (int axis = 0; axis < 3; axis++) sums->force[axis] += over_r * d[axis];
    if (!measures) return;
    sums->energy += energy * (scalar)(1 / f->units.energy);
    UNROLLED
    for (int k = 0; k < 6; k++) sums->virial[k] += over_r * d[k < 3 ? k : k == 5] * d[k < 3 ? k : k == 3 ? 1 : 2];
}

CAROM_INLINE real total_of(number lanes) {
    scalar total = 0;
    EACH_LANE (lane) total += LANE(lanes, lane);
    return (real)total;
}

CAROM_INLINE void sum_row(const carom_formula_job *job, const carom_force_args *now, int i, bool measures) {
    row_block block;
    neighbours n;
    lane_loads sums = {0};
    n.in[PAIR_D1] = n.in[PAIR_D2] = N(particle_diameter(&now->particles, i));
    n.in[PAIR_Q1] = n.in[PAIR_Q2] = N(particle_charge(&now->particles, i));
    for (int first = 0, length = job->rows.lengths[i]; first < length; first += BLOCK) {
#ifdef __CUDACC__
        asm volatile("prefetch.global.L1 [%0];" ::"l"(job->rows.entries + rows_index(&job->rows, i, first + BLOCK)));
#endif
        const int count = gather_block(&job->rows, &now->particles, i, first, length - first, &block);
#ifdef __CUDACC__
#pragma unroll
#endif
        for (int at = 0; at < count; at += LANES) {
            unpack(&job->formulas, &now->particles, i, &block, at, &n);
            add_neighbours(job, now, &n, measures, &sums);
        }
    }
    carom_force_sum net = force_sum_zero();
    net.force = vec3_of(total_of(sums.force[0]), total_of(sums.force[1]), total_of(sums.force[2]));
    if (measures) net.energy = total_of(sums.energy);
    for (int k = 0; k < 6 && measures; k++) net.virial[k] = total_of(sums.virial[k]);
    add_load(job, i, &net);
}

KERNEL(carom_formula_job, given, thread) {
    /* Copies, which no store can change, so that what follows from them is found once. */
    const carom_formula_job own = *given, *job = &own;
    const carom_force_args now = job->formulas.moment->now;
    EACH_PARTICLE (i, job, thread, 1) {
        /* A GPU's loop is worth compiling twice. */
        if (LANES == 1 && !job->energy)
            sum_row(job, &now, i, false);
        else
            sum_row(job, &now, i, job->energy);
    }
}
