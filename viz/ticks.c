#include "viz/ticks.h"

#include <math.h>
#include <stdio.h>

double carom_round_step(double span, double most) {
    const double decade = pow(10, floor(log10(span / most))), needed = span / most / decade;
    return decade * (needed > 5 ? 10 : needed > 2 ? 5 : needed > 1 ? 2 : 1);
}

static carom_ticks at_most(double low, double high, int most) {
    const double step = carom_round_step((high - low) * (1 - 1e-9), most), first = ceil(low / step - 1e-6);
    const double digits = ceil(log10(fmax(1, fmax(-low, high) / step))) + 1;
    return (carom_ticks){.first = first,
                         .step = step,
                         .count = (int)fmin(most + 1, floor(high / step + 1e-6) - first + 1),
                         .digits = (int)fmax(5, fmin(15, digits))};
}

carom_ticks carom_ticks_between(double low, double high, double length, double level) {
    enum { MOST = 10 };
    static const double LETTER = 0.62, GAP = 1.1, ROW = 2.2;
    if (!(high - low > 1e-300) || !isfinite(high - low))
        return (carom_ticks){.first = 1, .step = low, .count = 1, .digits = 5};
    carom_ticks roomy = at_most(low, high, 2);
    for (int most = 3; most <= MOST; most++) {
        const carom_ticks ticks = at_most(low, high, most);
        int letters = 0;
        for (int k = 0; k < ticks.count; k++)
            letters = (int)fmax(letters, snprintf(NULL, 0, "%.*g", ticks.digits, ticks_value(&ticks, k)));
        const double apart = length * ticks.step / (high - low);
        if (apart * level >= LETTER * letters + GAP || apart * sqrt(fmax(0, 1 - level * level)) >= ROW ||
            roomy.count < 2)
            roomy = ticks;
    }
    return roomy;
}
