/* viz/print_view.h: a view as a scene's keys, on one line of YAML. */
#pragma once

#include "model/view_keys.h"

#include <stdio.h>

void carom_view_print(FILE *stream, const carom_view *view, int dimensions, const char *const *scalar_names);
/* The keys that an ensemble has too, each after a comma. */
void carom_view_print_common(FILE *stream, const carom_view *view);
