/* model/sections.h: the tables of the scene keys that engines share. Each stands in the file that gives its keys their
 * meaning. */
#pragma once

#include "geometry/shapes/type.h"
#include "model/yaml/keys.h"

/* In the order of the reference page, where those of the engines and the outputs come between the lists. */
/* clang-format off */
#define CAROM_SYSTEM_SECTIONS(X)                                                                            \
    X(box) X(type) X(source) X(template) X(diameter) X(lognormal) X(servo) X(shape) CAROM_SHAPES(X) \
    X(rotation) X(repeat) X(wall) X(dynamics) X(thermostat) X(barostat) X(well) X(gravity)
#define CAROM_STAGE_SECTIONS(X) X(stage) X(steady)
#define CAROM_VIEW_SECTIONS(X) X(every) X(view) X(camera) X(slice) X(clip) X(isosurface) X(scale_bar)
/* clang-format on */

#define DECLARE_SECTION(name) extern const carom_section carom_##name##_section;
CAROM_SYSTEM_SECTIONS(DECLARE_SECTION)
CAROM_STAGE_SECTIONS(DECLARE_SECTION)
CAROM_VIEW_SECTIONS(DECLARE_SECTION)
