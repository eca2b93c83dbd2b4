/* grid/tiling.h: a kernel of a grid, with the tiles that suit it and its device. No result depends on them. */
#pragma once

#include "grid/system.h"

typedef struct {
    int tile[3], halo;
    int threads, blocks_at_once; /* on one multiprocessor of a GPU */
    int steps;                   /* the most in a pass; 0 if each stage of a step needs its own */
    bool skips, is_in_shared_memory;
    size_t scratch_bytes; /* of a block */
} carom_tiling;

typedef struct {
    const carom_grid_source *source;
    carom_tiling tiling;
    carom_kernel kernel;
    carom_grid_job job; /* with all that stays the same in a stage */
} carom_grid_kernel;

carom_tiling carom_tiling_choose(const carom_pde_system *s, const carom_grid_source *source, const carom_device *dev);
/* Lays out its job. The definition's `generated` lies in the arena, and is NULL if memory runs out. */
carom_kernel_def carom_grid_kernel_define(carom_grid_kernel *kernel, const carom_pde_system *s,
                                          const carom_grid_source *source, const carom_device *dev, carom_arena *arena);
/* The same, and compiles it unless that has been done. */
carom_status carom_grid_kernel_provide(carom_grid_kernel *kernel, const carom_pde_system *s,
                                       const carom_grid_source *source, carom_kernels *kernels, carom_device *dev,
                                       carom_error *err);
/* That its job's `scratch` must have. */
size_t carom_grid_kernel_scratch(const carom_grid_kernel *kernel, const carom_device *dev);
void carom_grid_kernel_launch(const carom_grid_kernel *kernel, carom_device *dev);

static inline size_t job_tiles(const carom_grid_job *job) {
    return (size_t)job->tiles[0] * (size_t)job->tiles[1] * (size_t)job->tiles[2];
}
