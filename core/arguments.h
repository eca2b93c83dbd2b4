/* core/arguments.h: the public functions refuse a NULL argument, such as a failed call leaves. */
#pragma once

#include "core/error.h"

#define REFUSE_NULL(argument, error)                                                                                  \
    do {                                                                                                              \
        if (!(argument))                                                                                              \
            return carom_fail(error, CAROM_BAD_INPUT,                                                                 \
                              "%s: `" #argument "` is NULL; give one, and check the status of the call that made it", \
                              __func__);                                                                              \
    } while (0)
