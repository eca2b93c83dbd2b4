/* core/plain_locale.h: reading and printing numbers with a decimal point, whatever locale the program has chosen.
 * It holds for one thread, and a new thread starts with the program's. */
#pragma once

#include <locale.h>

/* Returns what to leave with. */
static inline locale_t plain_locale_enter(void) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : (locale_t)0;
}

static inline void plain_locale_leave(locale_t earlier) {
    if (earlier) freelocale(uselocale(earlier));
}
