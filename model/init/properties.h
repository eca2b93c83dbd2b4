/* model/init/properties.h: giving a source's particles their types, diameters, masses and the attributes that keys
 * give. */
#pragma once

#include "model/model.h"

/* For the frame's particles from `first` on, which hold whatever their file said. */
void carom_properties_assign(const carom_model *model, int index, carom_frame *frame, size_t first);
/* The same for a slice of a frame that has only this source's particles. */
carom_status carom_properties_assign_slice(const carom_model *model, int index, carom_frame *frame, carom_error *err);
/* For particle i, which a source with a rate adds after `number` others. */
void carom_properties_assign_next(const carom_model *model, const carom_source *source, double number,
                                  carom_frame *frame, size_t i);
/* Makes the orientation of particle i, if it has one, a unit vector: a random one, if it is 0. */
void carom_properties_orient(uint64_t seed, int64_t occasion, double number, carom_frame *frame, size_t i);
/* The largest diameter that a lattice or a random source can give. */
double carom_source_largest_diameter(const carom_model *model, const carom_source *source);
