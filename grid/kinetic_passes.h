/* grid/kinetic_passes.h: the kernels of grid/runtime/kinetic_pass.cu, one for each axis of a wave function. */
#pragma once

#include "grid/system.h"

typedef struct {
    bool suit; /* the device and the grid; or else there are none */
    carom_kernel along[3];
} carom_kinetic_passes;

bool carom_kinetic_passes_suit(const carom_pde_system *s, const carom_device *dev);
/* The definition's `generated` lies in the arena, and is NULL if memory runs out. */
carom_kernel_def carom_kinetic_pass_define(const carom_pde_system *s, int axis, carom_arena *arena);
carom_status carom_kinetic_passes_provide(carom_kinetic_passes *passes, const carom_pde_system *s,
                                          carom_kernels *kernels, carom_device *dev, carom_error *err);
void carom_kinetic_pass_launch(const carom_kinetic_passes *passes, const carom_pde_system *s, int axis,
                               carom_split_job *job, carom_device *dev);

/* Else that needs a pass of its own, as it may use the densities of all. */
static inline bool kinetic_pass_takes_potential(const carom_pde_system *s) { return s->pde->field_count == 1; }
