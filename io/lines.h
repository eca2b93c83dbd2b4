/* io/lines.h: reading a text file line by line and word by word, with errors that name the place. */
#pragma once

#include "core/error.h"

#include <stdio.h>

typedef struct {
    FILE *stream;
    const char *path;
    char *text; /* the present line, without its ending; the reader frees it */
    size_t capacity;
    int64_t number; /* of the present line, from 1 */
    bool has_newline;
} carom_lines;

/* Returns false at the end of the file. */
bool carom_lines_next(carom_lines *lines);
/* Cuts the next word out of *cursor, and moves past it. Double quotes group words. Returns NULL if none is left. */
char *carom_lines_word(char **cursor);
/* Accepts only a whole word that is a finite number. Fortran's exponent `D` counts. */
bool carom_lines_number(char *word, double *value);

/* `at` points into the present line, or is NULL for its start. */
#define lines_fail(err, lines, at, ...) \
    (carom_error_set(err, __VA_ARGS__), carom_lines_locate(lines, at, err), (carom_status)CAROM_BAD_INPUT)
void carom_lines_locate(const carom_lines *lines, const char *at, carom_error *err);
