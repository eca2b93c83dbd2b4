#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void carom_error_set(carom_error *err, const char *format, ...) {
    if (!err) return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
}

void carom_error_prefix(carom_error *err, const char *format, ...) {
    if (!err) return;
    const carom_error rest = *err;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    const size_t used = strlen(err->message);
    snprintf(err->message + used, sizeof err->message - used, "%s", rest.message);
}
