/* lattice/reports/reports.h: the fluxes and surfaces of a carom_lbm_case, as carom_field_access has them. */
#pragma once

#include "lattice/case/case.h"

carom_status carom_lbm_report_flux(void *self, int output, const carom_cross_section *section, carom_section_flux *flux,
                                   carom_error *err);
carom_status carom_lbm_report_surface(void *self, int output, const bool *walls, carom_wall_surface *surface,
                                      carom_error *err);
