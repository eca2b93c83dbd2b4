/* viz/ticks.h: round numbers along an axis or a colour bar. */
#pragma once

typedef struct {
    double first, step; /* the first counts steps */
    int count, digits;  /* the significant ones that tell them apart */
} carom_ticks;

/* 1, 2 or 5 times a power of ten, of which a span holds at most about so many. */
double carom_round_step(double span, double most);
/* As many as have room for their numbers on a line so many letter heights long. `level` is the cosine of its slope. */
carom_ticks carom_ticks_between(double low, double high, double length, double level);

static inline double ticks_value(const carom_ticks *ticks, int k) { return (ticks->first + k) * ticks->step + 0.0; }
