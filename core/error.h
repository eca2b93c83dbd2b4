/* core/error.h: how the library reports failure. Asserts are for our own bugs, never for a user's input. */
#pragma once

#include "carom.h"
#include "core/portable.h"

CAROM_BEGIN_C

/* Both accept a NULL error. */
void carom_error_set(carom_error *err, const char *format, ...) CAROM_PRINTF(2, 3);
void carom_error_prefix(carom_error *err, const char *format, ...) CAROM_PRINTF(2, 3);

CAROM_END_C

/* A macro, so that the compiler and the analyser see which status comes back. */
#define carom_fail(err, status, ...) (carom_error_set(err, __VA_ARGS__), (carom_status)(status))
#define carom_out_of_memory(err) carom_fail(err, CAROM_RUN_FAILED, "the host is out of memory; use a smaller scene")

#define TRY(call)                              \
    do {                                       \
        carom_status tried_ = (call);          \
        if (tried_ != CAROM_OK) return tried_; \
    } while (0)
