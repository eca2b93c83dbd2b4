#include "integrators/methods/pass.cuh"

LOADS_KERNELS(CHARGED_LJ);
LOADS_KERNELS(CHARGED_ANY);
