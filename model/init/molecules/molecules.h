/* model/init/molecules/molecules.h: the `molecules` source. Its template is a snapshot, of which each molecule is a
 * copy. */
#pragma once

#include "model/init/placer.h"

enum { AT_RANDOM, ON_LATTICE };

/* A template's file has been read already, as any source's. */
carom_status carom_molecules_read_template(carom_model *model, carom_reader *reader, carom_source *source,
                                           carom_error *err);
carom_status carom_place_molecules(carom_placer *p, carom_error *err);
