/* simulation/engines.h: the list of engines. A stage is run by the first that claims it. */
#pragma once

#include "engine/engine.h"

#define CAROM_ENGINES(X) X(ensemble) X(grid) X(photons) X(coupled) X(lbm) X(edmd) X(magnetostatic) X(md)

#define DECLARE_ENGINE(name) extern const carom_engine carom_##name##_engine;
CAROM_ENGINES(DECLARE_ENGINE)
#define ENGINE_ROW(name) &carom_##name##_engine,

/* Ends with NULL. */
extern const carom_engine *const carom_engines[];
