#include "integrators/methods/pass.cuh"

LOADS_KERNELS(ONE_LJ);
LOADS_KERNELS(LJ_BY_TYPE);
