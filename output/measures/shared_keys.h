/* output/measures/shared_keys.h: keys and checks that several outputs have alike. */
#pragma once

#include "output/writer.h"

#define BINS_KEY(settings) \
    {KEY(settings, bins, KEY_INTEGER), .range = POSITIVE, .fallback = "100", .doc = "Their number."}
#define TYPE_KEY(settings) \
    {KEY(settings, type, KEY_OTHER), .form = "name", .group = 4, .doc = "Narrows it to one type."}
#define BETWEEN_KEY(settings) \
    {KEY(settings, between, KEY_LIST), .form = "`[A, B]`", .group = 4, .doc = "Narrows it to a pair of types."}

/* Either node may be NULL. Without both, it is every type. */
carom_status carom_output_read_types(const carom_model *model, const carom_node *type, const carom_node *between,
                                     int types[2], carom_error *err);
/* Of the particles at the start, in the box. */
double carom_model_mean_spacing(const carom_model *model);
/* The time between its samples, which must be the same in all the stages that it covers; 0 if it has no even schedule.
 * `noun` is for messages, and has its article. */
carom_status carom_output_find_period(const carom_model *model, const carom_output *output, const char *noun,
                                      double *period, carom_error *err);

/* Thermo columns that a key names: one, or a list. */
typedef struct {
    const carom_node *node;
    int count, *places; /* in a row */
} carom_column_choice;

carom_status carom_column_choice_read(carom_model *model, const carom_node *node, carom_column_choice *choice,
                                      carom_error *err);
/* Finds the places. Which columns there are is known only once the stages are read. */
carom_status carom_column_choice_find(const carom_model *model, const carom_column_choice *choice, carom_error *err);
