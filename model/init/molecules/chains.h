/* model/init/molecules/chains.h: a source of polymers. */
#pragma once

#include "model/init/placer.h"

/* Reads the length or the sequence, and names the types of bond and of angle that the chains can have. */
carom_status carom_chains_read_sequence(carom_model *model, carom_reader *reader, carom_source *source,
                                        carom_error *err);
carom_status carom_chains_name_links(carom_model *model, const carom_source *source, carom_error *err);
carom_status carom_place_chains(carom_placer *p, carom_error *err);
