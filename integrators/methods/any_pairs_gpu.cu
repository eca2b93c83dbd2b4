#include "integrators/methods/pass.cuh"

LOADS_KERNELS(ANY_ALIKE);
LOADS_KERNELS(ANY_BY_TYPE);
