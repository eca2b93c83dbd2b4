#include "core/device/reduce.cuh"
#include "lattice/scalars/transport.h"

#include <algorithm>

/* A thread's column, and the layers of it that the thread takes. */
struct column {
    carom_cell at;
    int end;
    bool is_real;
};

template <int D> CAROM_INLINE column column_of_thread(const carom_cells &cells, int depth) {
    const int *size = cells.size, area = D == 3 ? size[0] * size[1] : size[0], spans = (area + BLOCK - 1) / BLOCK;
    const int place = (int)blockIdx.x % spans * BLOCK + (int)threadIdx.x;
    const int first = cells.begin + (int)blockIdx.x / spans * depth;
    return {D == 3 ? cell_of(place % size[0], place / size[0], first) : cell_of(place, first, 0),
            min(first + depth, cells.end), place < area};
}

CAROM_INLINE carom_scalar_cell fetch_scalar(const carom_scalar_cell *at) {
#ifdef CAROM_DOUBLE
    return *at;
#else
    const uint2 bits = __ldg((const uint2 *)at);
    return {__uint_as_float(bits.x), (uint16_t)bits.y, (uint16_t)(bits.y >> 16)};
#endif
}

/* What a thread adds to its own cell's index and to the offset of its moments, to reach its neighbours along an axis.
 * A layer may hold over 2 GiB, but a row cannot. So offsets along y count rows, which spares the kernel registers. */
struct neighbours {
    int cell[5], offset[3], unit;
};

template <int D, bool HALF>
CAROM_INLINE neighbours neighbours_along(const carom_cells &cells, carom_cell at, int axis) {
    neighbours n;
    n.unit = axis == 0 ? 1 : (int)cells.pitch;
    UNROLLED
    for (int k = -2; k <= 2; k++) {
        const carom_cell other = cell_along(cells.size, at, axis, k);
        n.cell[k + 2] = (int)(cell_index(cells.size, other) - cell_index(cells.size, at));
        if (k > -2 && k < 2)
            n.offset[k + 1] =
                axis == 0 ? (int)(column_offset(D, HALF, other.x) - column_offset(D, HALF, at.x)) : other.y - at.y;
    }
    return n;
}

/* Each cell is counted by itself, so that the sum does not depend on where a march or a slab begins. */
struct scalar_tally {
    uint64_t gain, room;
};

/* The line along the march moves through registers, and the others come out of the cache. */
template <int D, bool HALF> CAROM_INLINE scalar_tally march(const carom_transport &t, column c) {
    const int *size = t.cells.size, last = D - 1;
    const vec3 kick = *t.kick;
    const real repayment = (real)t.field.account->repayment;
    neighbours across[D - 1];
    UNROLLED
    for (int axis = 0; axis < last; axis++) across[axis] = neighbours_along<D, HALF>(t.cells, c.at, axis);
    carom_scalar_cell own[5];
    scalar_line along;
    UNROLLED
    for (int k = -2; k < 2; k++) {
        const carom_cell at = cell_along(size, c.at, last, k);
        own[k + 3] = fetch_scalar(t.field.cells + cell_index(size, at));
        if (k == -1 || k == 0) along.velocity[k + 2] = transport_velocity(D, HALF, &t, kick, at, last);
    }
    scalar_tally tally = {.gain = 0, .room = 0};
    for (int &layer = D == 3 ? c.at.z : c.at.y; layer < c.end; layer++) {
        const size_t index = cell_index(size, c.at);
        const char *moments = t.moments + dense_cell_offset(D, HALF, &t.cells, c.at);
        const unsigned barriers = t.barriers ? t.barriers[index] : 0;
        UNROLLED
        for (int k = 0; k < 5; k++) {
            own[k] =
                k < 4 ? own[k + 1] : fetch_scalar(t.field.cells + cell_index(size, cell_along(size, c.at, last, 2)));
            along.value[k] = own[k].value;
        }
        along.velocity[0] = along.velocity[1];
        along.velocity[1] = along.velocity[2];
        along.velocity[2] = transport_velocity(D, HALF, &t, kick, cell_along(size, c.at, last, 1), last);
        real change = change_along(&along, barriers >> BARRIERS_AN_AXIS * last, t.diffusivity);
        UNROLLED
        for (int axis = 0; axis < last; axis++) {
            scalar_line line;
            UNROLLED
            for (int k = 0; k < 5; k++) {
                line.value[k] = k == 2 ? own[2].value : __ldg(&(t.field.cells + index)[across[axis].cell[k]].value);
                if (k < 1 || k > 3) continue;
                const ptrdiff_t bytes = (ptrdiff_t)across[axis].offset[k - 1] * across[axis].unit;
                const real j = load_value(HALF, moments + bytes, momentum_along(axis));
                line.velocity[k - 1] = (j - vec3_along(kick, axis) / 2) * t.courant;
            }
            change += change_along(&line, barriers >> BARRIERS_AN_AXIS * axis, t.diffusivity);
        }
        scalar_sums sums = {.gain = 0, .room = 0};
        if (!(barriers & BARRIER_SOLID)) t.to[index] = scalar_passed(&t.field, own[2], change, repayment, &sums);
        tally.gain += scalar_counts(&t.field, sums.gain, GAIN_COUNTS);
        tally.room += scalar_counts(&t.field, sums.room, ROOM_COUNTS);
    }
    return tally;
}

/* Few enough for a march to fit in registers, which is 3% faster than eight that spill. */
constexpr int MARCHES_AT_ONCE = 5;

/* The whole warp must call it. */
CAROM_INLINE void add_to_account(const carom_transport &t, scalar_tally tally) {
    if (!t.is_closed) return;
    const uint64_t gain = sum_over_warp(tally.gain), room = sum_over_warp(tally.room);
    if (threadIdx.x % WARP == 0) {
        atomic_add(&t.field.account->gain, gain);
        atomic_add(&t.field.account->room, room);
    }
}

template <int D, bool HALF>
static __global__ void __launch_bounds__(BLOCK) slot_kernel(const __grid_constant__ carom_transport t) {
    await_last_kernel();
    const uint32_t slot = t.cells.slot_begin + (uint32_t)thread_index();
    if ((t.halt && *t.halt) || slot >= t.cells.slot_end) return;
    if (t.job == TRANSPORT_LIFT) {
        if (t.places[slot].x >= 0) lift_cell(D, HALF, &t, t.places[slot]);
        return;
    }
    real change = source_in_slot(&t, slot);
    UNROLLED
    for (int axis = 0; axis < D; axis++)
        change += change_in_slot(D, HALF, &t, *t.kick, t.face_diffusivities, slot, axis);
    const scalar_sums sums = finish_slot(&t, (real)t.field.account->repayment, slot, change);
    const bool counts = t.is_closed && t.places[slot].x >= 0;
    add_to_account(t, {.gain = counts ? scalar_counts(&t.field, sums.gain, GAIN_COUNTS) : 0,
                       .room = counts ? scalar_counts(&t.field, sums.room, ROOM_COUNTS) : 0});
}

template <int D, bool HALF>
static __global__ void __launch_bounds__(BLOCK, MARCHES_AT_ONCE)
    pass_kernel(const __grid_constant__ carom_transport t, int depth) {
    await_last_kernel();
    if (t.halt && *t.halt) return;
    const column c = column_of_thread<D>(t.cells, depth);
    add_to_account(t, c.is_real ? march<D, HALF>(t, c) : scalar_tally{.gain = 0, .room = 0});
}

template <int D, bool HALF> static __global__ void lift_kernel(const __grid_constant__ carom_transport t, int depth) {
    await_last_kernel();
    column c = column_of_thread<D>(t.cells, depth);
    if ((t.halt && *t.halt) || !c.is_real) return;
    for (int &layer = D == 3 ? c.at.z : c.at.y; layer < c.end; layer++) lift_cell(D, HALF, &t, c.at);
}

template <int D, bool HALF> static __global__ void faces_kernel(const __grid_constant__ carom_transport t) {
    await_last_kernel();
    if (t.halt && *t.halt) return;
    if (thread_index() == 0 && t.job == TRANSPORT_PASS && !t.is_shared) settle_account(&t, t.field.account);
    if (thread_index() >= t.face_count) return;
    if (t.job == TRANSPORT_PASS)
        hold_at_faces(D, HALF, &t, thread_index());
    else
        count_flux(D, HALF, &t, thread_index());
}

#define CELL_KERNEL(d, half, job) ((job) == TRANSPORT_LIFT ? lift_kernel<d, half> : pass_kernel<d, half>)
#define KERNEL(d, half, name) name<d, half>

void carom_transport_gpu(carom_device *dev, carom_transport t) {
    enum { BUSY_THREADS = 1 << 19, DEEPEST = 16 };
    const int *size = t.cells.size, layers = t.cells.end - t.cells.begin;
    const size_t cells = (size_t)size[0] * (t.cells.dimensions == 3 ? size[1] : 1) * layers;
    const int depth = t.job == TRANSPORT_LIFT ? 2 : (int)std::min<size_t>(cells / BUSY_THREADS + 1, DEEPEST);
    const size_t threads = (size_t)blocks_for(cells / layers) * BLOCK * ((layers + depth - 1) / depth);
    if (t.job != TRANSPORT_FLUXES && t.cells.slots)
        launch_early(dev, WITH_STORAGE(t.cells, KERNEL, slot_kernel), t.cells.slot_end - t.cells.slot_begin, t);
    else if (t.job != TRANSPORT_FLUXES)
        launch_early(dev, WITH_STORAGE(t.cells, CELL_KERNEL, t.job), threads, t, depth);
    if (t.job != TRANSPORT_LIFT)
        launch_early(dev, WITH_STORAGE(t.cells, KERNEL, faces_kernel), (size_t)t.face_count, t);
}
