/* The GPU's bulk step. Threads march through the layers, so that each cell is read once, and populations exist only in
 * registers and shared memory. */
#include "lattice/boundary/boundary_gpu.cuh"

#include <algorithm>
#include <type_traits>

/* A cell's words on their way from memory, which nothing waits for until they are unpacked. */
template <int D, bool HALF> struct fetched_cell {
    static constexpr size_t WORDS = (D == 2 ? JZ : MOMENTS) / (HALF ? 2 : 1);
    using word = std::conditional_t<HALF, uint32_t, real>;
    word words[WORDS];
};

template <int D, bool HALF> CAROM_INLINE void fetch(fetched_cell<D, HALF> &cell, const char *at) {
    UNROLLED
    for (size_t k = 0; k < cell.WORDS; k++)
        cell.words[k] = __ldg((const typename fetched_cell<D, HALF>::word *)at + k * GROUP);
}

template <int D, bool HALF>
CAROM_INLINE void expand_fetched(const carom_lbm_step_args &step, const fetched_cell<D, HALF> &cell,
                                 real f[DIRECTIONS]) {
    real m[MOMENTS];
    UNROLLED
    for (size_t k = 0; k < cell.WORDS; k++) {
        if constexpr (HALF)
            unpack_pair(cell.words[k], m + 2 * k);
        else
            m[k] = cell.words[k];
    }
    expand(D, unit_of(HALF, step.collision), m, f);
}

/* Starts a warp's whole group of cells toward the L2 cache, on GPUs that can do that in one instruction. */
template <bool HALF> CAROM_INLINE void call_group([[maybe_unused]] const char *first_cell) {
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ >= 12
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(first_cell),
                 "n"(GROUP * sizeof(fetched_cell<3, HALF>)));
#endif
}

/* Each block marches through `depth` layers of a tile. The tiles go in bands, each of which takes all its layers
 * before the next begins. A band fills the GPU once, so a march finds its first two layers in the cache. */
struct march_plan {
    int depth, band;
};

/* The populations that have reached a thread's column, and wait for the layer that they are bound for. */
struct waiting_populations {
    real now[DIRECTIONS], next[DIRECTIONS];
};

/* Takes those from a new layer, and gives all that arrive in the layer before it. */
template <int D>
CAROM_INLINE void pass_on(waiting_populations &waiting, const real fresh[DIRECTIONS], real arriving[DIRECTIONS]) {
    UNROLLED
    for (int i = 0; i < directions_in(D); i++) {
        const int climb = direction_along(i, D - 1);
        arriving[i] = climb < 0 ? fresh[i] : waiting.now[i];
        waiting.now[i] = climb > 0 ? waiting.next[i] : fresh[i];
        waiting.next[i] = fresh[i];
    }
}

/* For a march, which has no registers to spare. The key takes in the column, so that x and y need not be kept. */
CAROM_INLINE carom_step_drive drive_of_column(const carom_lbm_step_args &step, carom_cell column) {
    return {step.drive->acceleration, step.drive->dither_key + dither_offset(column), false, 0};
}

template <int D, bool HALF> CAROM_INLINE carom_cell cell_stored_at(const carom_lbm_step_args &step, const char *to) {
    const size_t offset = (size_t)(to - step.to), row = offset / step.cells.pitch;
    const int word = (int)(offset % step.cells.pitch / word_bytes(HALF));
    return cell_of(word / (GROUP * words_in(D, HALF)) * GROUP + word % GROUP, (int)(row % step.cells.size[1]),
                   (int)(row / step.cells.size[1]));
}

template <int D, bool HALF, bool INCREMENTAL>
CAROM_INLINE void settle(const carom_lbm_step_args &step, carom_step_drive drive, real f[DIRECTIONS], int layer,
                         char *to) {
    const carom_cell at = D == 3 ? cell_of(0, 0, layer) : cell_of(0, layer, 0);
    const carom_collision &rule = step.collision;
    real before[MOMENTS] = {}, m[MOMENTS];
    if (INCREMENTAL) subtract_own(D, step.from + (to - step.to), before, f);
    contract(D, f, m);
    const carom_viscosity_model varied = rule.model == VISCOSITY_OF_EDDIES ? VISCOSITY_OF_EDDIES : VISCOSITY_OF_STRESS;
    const bool is_sound =
        INCREMENTAL  ? finish_increment(D, rule.model ? varied : VISCOSITY_CONSTANT, rule, drive, at, before, m, to)
        : rule.model ? finish_cell(D, HALF, varied, rule, drive, at, m, to)
                     : finish_cell(D, HALF, VISCOSITY_CONSTANT, rule, drive, at, m, to);
    if (!is_sound) abandon_cell(D, HALF, &step, cell_stored_at<D, HALF>(step, to), to);
}

/* In two dimensions a thread reads its neighbours along x for itself, out of the cache. */
template <bool HALF, bool NOISY, bool INCREMENTAL, bool SPARES_WALLS>
CAROM_INLINE void march_in_plane(const carom_lbm_step_args &step, march_plan plan, int block) {
    const int *size = step.cells.size, spans = (size[0] + BLOCK - 1) / BLOCK;
    const int x = block % spans * BLOCK + (int)threadIdx.x;
    const int first = step.cells.begin + block / spans * plan.depth;
    if (x >= size[0]) return;
    const int end = min(first + plan.depth, step.cells.end);
    const carom_step_drive drive = drive_of_column(step, cell_of(x, 0, 0));
    size_t columns[3];
    fetched_cell<2, HALF> ahead[3];
    UNROLLED
    for (int k = 0; k < 3; k++) {
        columns[k] = column_offset(2, HALF, wrapped(x + k - 1, size[0]));
        fetch(ahead[k], step.from + wrapped(first - 1, size[1]) * step.cells.pitch + columns[k]);
    }
    waiting_populations waiting = {};
    for (int y = first - 1; y <= end; y++) {
        const bool is_at_wall =
            SPARES_WALLS && y > first && cell_kind(&step.cells, cell_of(x, y - 1, 0)) == CELL_BOUNDARY;
        real sent[3][DIRECTIONS], fresh[DIRECTIONS], arriving[DIRECTIONS];
        UNROLLED
        for (int k = 0; k < 3; k++) {
            expand_fetched(step, ahead[k], sent[k]);
            if (NOISY)
                add_noise(2, step.noise, step.drive->step,
                          whole_index(2, &step.cells, cell_of(wrapped(x + k - 1, size[0]), wrapped(y, size[1]), 0)),
                          sent[k]);
            if (y < end) fetch(ahead[k], step.from + wrapped(y + 1, size[1]) * step.cells.pitch + columns[k]);
        }
        UNROLLED
        for (int i = 0; i < directions_in(2); i++) fresh[i] = sent[1 - direction_along(i, 0)][i];
        pass_on<2>(waiting, fresh, arriving);
        if (y > first && !is_at_wall)
            settle<2, HALF, INCREMENTAL>(step, drive, arriving, y - 1,
                                         step.to + (y - 1) * step.cells.pitch + columns[1]);
    }
}

template <bool HALF, bool NOISY, bool INCREMENTAL>
static __global__ void __launch_bounds__(BLOCK) plane_kernel(carom_lbm_step_args step, march_plan plan) {
    await_last_kernel();
    if (!(step.halt && *step.halt)) march_in_plane<HALF, NOISY, INCREMENTAL, false>(step, plan, (int)blockIdx.x);
}

/* A small grid's time is that of its slowest thread, so the first blocks take the cells at walls meanwhile. */
enum { WALLED_BLOCKS_AT_ONCE = 4 };
template <bool HALF, bool NOISY, bool INCREMENTAL>
static __global__ void __launch_bounds__(BLOCK, WALLED_BLOCKS_AT_ONCE)
    walled_plane_kernel(carom_lbm_step_args step, march_plan plan, carom_boundaries boundaries) {
    await_last_kernel();
    if (!is_stored_so(step, false) || (step.halt && *step.halt)) return;
    const int block = (int)blockIdx.x - (boundaries.count / BLOCK + 1);
    if (block < 0)
        step_boundaries<2, HALF, NOISY>(step, boundaries, thread_index());
    else
        march_in_plane<HALF, NOISY, INCREMENTAL, true>(step, plan, block);
}

/* The place in shared memory of each population that leaves its column. */
enum { CROSSING = DIRECTIONS - 3, TILES_AT_ONCE = 2 };
CAROM_INLINE bool crosses(int i) { return direction_along(i, 0) != 0 || direction_along(i, 1) != 0; }
CAROM_INLINE int crossing_slot(int i) { return i < 9 ? i - 1 : i - 3; }

template <bool HALF> CAROM_INLINE void copy_fetched(const fetched_cell<3, HALF> &cell, char *to) {
    UNROLLED
    for (size_t k = 0; k < cell.WORDS; k++) ((typename fetched_cell<3, HALF>::word *)to)[k * GROUP] = cell.words[k];
}

/* The first W * H threads own a tile of columns. The others feed it from the ring around it. Layers use two buffers of
 * shared memory in turn, so that each needs one barrier. */
template <bool HALF, int W, int H, bool HAS_EDGES, bool NOISY, bool CALLS_AHEAD, bool INCREMENTAL>
static __global__ void __launch_bounds__((W + 2) * (H + 2), TILES_AT_ONCE)
    volume_kernel(carom_lbm_step_args step, march_plan plan) {
    extern __shared__ real shared[];
    await_last_kernel();
    if (step.halt && *step.halt) return;
    const int block = (int)blockIdx.x, t = (int)threadIdx.x, ring = t - W * H, ends = ring - 2 * W;
    const int tile_x = ring < 0 ? t % W + 1 : ends < 0 ? ring % W + 1 : ends % 2 * (W + 1);
    const int tile_y = ring < 0 ? t / W + 1 : ends < 0 ? ring / W * (H + 1) : ends / 2;
    const int *size = step.cells.size, spans = (size[0] + W - 1) / W, tiles = spans * ((size[1] + H - 1) / H);
    const int blocks_a_band = plan.band * ((int)gridDim.x / tiles), in_band = block % blocks_a_band;
    const int tiles_before = block / blocks_a_band * plan.band, band = min(plan.band, tiles - tiles_before);
    const int tile = tiles_before + in_band % band;
    const int x = tile % spans * W + tile_x - 1, y = tile / spans * H + tile_y - 1;
    const int first = step.cells.begin + in_band / band * plan.depth, end = min(first + plan.depth, step.cells.end);
    const bool writes = ring < 0 && x < size[0] && y < size[1],
               is_edge = HAS_EDGES && writes && edge_column(size, x) >= 0;
    /* A thread beyond the box's far ring repeats that ring's reads, which costs no memory traffic. */
    const size_t layer = size[1] * step.cells.pitch;
    const carom_cell base = cell_of(wrapped(min(x, size[0]), size[0]), wrapped(min(y, size[1]), size[1]), 0);
    const size_t column = dense_cell_offset(3, HALF, &step.cells, base);
    const carom_step_drive drive = drive_of_column(step, base);
    fetched_cell<3, HALF> ahead;
    fetch(ahead, step.from + wrapped(first - 1, size[2]) * layer + column);
    waiting_populations waiting = {};
    for (int z = first - 1; z <= end; z++) {
        real(*crossing)[H + 2][W + 2] = (real(*)[H + 2][W + 2]) shared + (z & 1) * CROSSING;
        real f[DIRECTIONS], arriving[DIRECTIONS];
        if (is_edge && z >= first && z < end)
            copy_fetched(ahead, step.edges + edge_offset(HALF, size, edge_column(size, x), y, z));
        expand_fetched(step, ahead, f);
        if (z < end) fetch(ahead, step.from + (z + 1 < size[2] ? z + 1 : 0) * layer + column);
        if (CALLS_AHEAD && ring < 0 && t % GROUP == 0 && z + 2 <= end && z + 2 < size[2])
            call_group<HALF>(step.from + (z + 2) * layer + column);
        if (NOISY)
            add_noise(3, step.noise, step.drive->step,
                      whole_index(3, &step.cells, cell_of(base.x, base.y, wrapped(z, size[2]))), f);
        UNROLLED
        for (int i = 0; i < DIRECTIONS; i++)
            if (crosses(i)) crossing[crossing_slot(i)][tile_y][tile_x] = f[i];
        __syncthreads();
        if (!writes) continue;
        UNROLLED
        for (int i = 0; i < DIRECTIONS; i++)
            if (crosses(i))
                f[i] = crossing[crossing_slot(i)][tile_y - direction_along(i, 1)][tile_x - direction_along(i, 0)];
        pass_on<3>(waiting, f, arriving);
        if (z > first) settle<3, HALF, INCREMENTAL>(step, drive, arriving, z - 1, step.to + (z - 1) * layer + column);
    }
}

/* A march reads two layers more than it writes, and the last wave of blocks may leave the GPU part idle. */
static int best_depth(int layers, int deepest, int64_t tiles, int64_t at_once) {
    int best = 1;
    int64_t least = INT64_MAX;
    for (int depth = std::min(layers, deepest); depth >= 1; depth--) {
        const int64_t cost = (tiles * ((layers + depth - 1) / depth) + at_once - 1) / at_once * (depth + 2);
        if (cost < least) {
            best = depth;
            least = cost;
        }
    }
    return best;
}

/* Neighbouring tiles that drift apart no longer share their rings through the cache. Waiting for memory holds them
 * together, so tiles that call their cells ahead must start afresh much sooner. */
enum { DEEPEST = 64, DEEPEST_CALLING_AHEAD = 12 };

static int blocks_at_once(const carom_device *dev, int resident) {
    return std::max(1, dev->multiprocessors) * resident;
}

static unsigned blocks_of_march(const carom_lbm_step_args &step, int64_t tiles, march_plan plan) {
    return (unsigned)(tiles * ((step.cells.end - step.cells.begin + plan.depth - 1) / plan.depth));
}

/* Returns whether it has stepped the cells at walls too. */
template <bool HALF, bool NOISY, bool INCREMENTAL>
static bool launch_plane(carom_device *dev, carom_lbm_step_args step, const carom_boundaries *boundaries) {
    enum { PLANE_BLOCKS_AT_ONCE = 8, FEW_CELLS = 1 << 20 };
    const int tiles = (step.cells.size[0] + BLOCK - 1) / BLOCK, layers = step.cells.end - step.cells.begin;
    const bool has_walls = boundaries && (int64_t)step.cells.size[0] * layers <= FEW_CELLS;
    const int at_once = blocks_at_once(dev, has_walls ? (int)WALLED_BLOCKS_AT_ONCE : (int)PLANE_BLOCKS_AT_ONCE);
    const int at_walls = has_walls ? boundaries->count / BLOCK + 1 : 0;
    const march_plan plan = {best_depth(layers, DEEPEST, tiles, std::max(at_once / 2, at_once - at_walls)), tiles};
    const unsigned blocks = blocks_of_march(step, tiles, plan) + (unsigned)at_walls;
    if (has_walls)
        launch_blocks_early(dev, walled_plane_kernel<HALF, NOISY, INCREMENTAL>, blocks, BLOCK, 0, step, plan,
                            *boundaries);
    else
        launch_blocks_early(dev, plane_kernel<HALF, NOISY, INCREMENTAL>, blocks, BLOCK, 0, step, plan);
    return has_walls;
}

static size_t tile_bytes(int width, int height) { return sizeof(real) * 2 * CROSSING * (width + 2) * (height + 2); }

template <bool HALF, int W, int H, bool NOISY = false, bool CALLS_AHEAD = false, bool INCREMENTAL = false>
static void launch_volume(carom_device *dev, carom_lbm_step_args step) {
    static_assert(!CALLS_AHEAD || W == GROUP, "a warp calls the one group that it owns");
    const int *size = step.cells.size, threads = (W + 2) * (H + 2), at_once = blocks_at_once(dev, TILES_AT_ONCE);
    const int spans = (size[0] + W - 1) / W, tiles = spans * ((size[1] + H - 1) / H);
    const march_plan plan = {
        best_depth(step.cells.end - step.cells.begin, CALLS_AHEAD ? DEEPEST_CALLING_AHEAD : DEEPEST, tiles, at_once),
        std::min(tiles, at_once < spans ? at_once : at_once / spans * spans)};
    const auto kernel = step.edges ? volume_kernel<HALF, W, H, true, NOISY, false, INCREMENTAL>
                                   : volume_kernel<HALF, W, H, false, NOISY, CALLS_AHEAD, INCREMENTAL>;
    succeeded(dev, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)tile_bytes(W, H)));
    launch_blocks_early(dev, kernel, blocks_of_march(step, tiles, plan), (unsigned)threads, tile_bytes(W, H), step,
                        plan);
}

/* Whether a multiprocessor has shared memory for as many such tiles as should be on it at once. */
static bool holds_tiles(const carom_device *dev, int width, int height) {
    return TILES_AT_ONCE * (tile_bytes(width, height) + dev->shared_overhead) <= dev->shared_bytes;
}

/* The tiles are the fastest of those tried on an H100. Where only one of the larger would fit, as in the 100 kB of
 * compute 8.6 and 8.9, two of the smallest take its place. */
static void launch_in_volume(carom_device *dev, carom_lbm_step_args step) {
    enum {
        IS_SINGLE = sizeof(real) == sizeof(float),
        HIGH = IS_SINGLE ? 8 : 4,
        TALL = IS_SINGLE ? 12 : 4,
        WIDE = IS_SINGLE ? 64 : 32
    };
    const int groups = (step.cells.size[0] + GROUP - 1) / GROUP;
    const bool is_noisy = step.noise.amplitude > 0;
    /* Short marches pay only if a layer's tiles nearly fill the GPU, so that one march follows another in time. With
     * edges to copy as well, the kernel runs out of registers and loses an eighth of its speed. */
    const bool is_wide = (double)groups * step.cells.size[1] / (double)HIGH >= 0.9 * blocks_at_once(dev, TILES_AT_ONCE);
    if (step.cells.is_half && holds_tiles(dev, 32, TALL))
        launch_volume<true, 32, TALL>(dev, step);
    else if (step.cells.is_half)
        launch_volume<true, 32, HIGH>(dev, step);
    else if (step.is_incremental)
        launch_volume<false, 32, HIGH, false, false, true>(dev, step);
    else if (is_noisy)
        launch_volume<false, 32, HIGH, true>(dev, step);
    else if (is_wide && !step.edges)
        launch_volume<false, 32, HIGH, false, true>(dev, step);
    else if (groups % 2 == 0 && holds_tiles(dev, WIDE, 4))
        launch_volume<false, WIDE, 4>(dev, step);
    else
        launch_volume<false, 32, HIGH>(dev, step);
}

void carom_flow_gpu(carom_device *dev, carom_lbm_step_args step, const carom_boundaries *boundaries) {
    const auto in_plane = step.cells.is_half         ? launch_plane<true, false, false>
                          : step.noise.amplitude > 0 ? launch_plane<false, true, false>
                          : step.is_incremental      ? launch_plane<false, false, true>
                                                     : launch_plane<false, false, false>;
    if (step.cells.dimensions == 3)
        launch_in_volume(dev, step);
    else if (in_plane(dev, step, boundaries))
        return;
    if (boundaries) carom_boundary_gpu(dev, step, *boundaries);
}
