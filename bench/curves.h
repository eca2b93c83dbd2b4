/* bench/curves.h: what a curve costs the melt, at the sampling that a study would use. */
#pragma once

#include "bench/bench.h"

/* Its sizes are the unit cells along a side, and one of these. */
bench_timer bench_curve;
enum { CURVE_STRUCTURE_FACTOR, CURVE_SCATTERING, CURVE_CORRELATION, CURVE_ORDER, CURVE_CLUSTERS, CURVE_GYRATION };
