/* bench/plain_loops.h: the systems of bench/ensembles.c and bench/grids.c as a user would write them in C. */
#pragma once

typedef struct {
    double mean; /* of the last variable, at the end */
    double steps;
} plain_result;

enum { PLAIN_GRID_STEPS = 120 };

/* The size is the members, the cells along a side, or the photons. */
typedef plain_result plain_loop(int size);
plain_loop plain_lorenz, plain_gene, plain_gray_scott, plain_cube;
