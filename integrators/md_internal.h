/* integrators/md_internal.h: what the MD engine's own files share. */
#pragma once

#include "integrators/md.h"

/* Lists are made for diameters that are so much larger, while they grow. */
#define GROWTH_SLACK 1.02

static inline carom_setpoint *md_setpoint(const carom_md *md, int64_t tick) {
    return (carom_setpoint *)md->setpoints.setpoints.data + tick % SETPOINT_STEPS;
}

/* Those of the driven groups at a tick, on the host. */
static inline carom_wall_setpoint *md_wall_motions(const carom_md *md, int64_t tick) {
    carom_wall_setpoint *ring = md->setpoints.walls.data;
    return ring ? ring + tick % SETPOINT_STEPS * md->walls.groups.driven_count : NULL;
}

/* md.c */
/* All but the particles' arrays, and what depends on their number. */
carom_status carom_md_allocate(carom_md *md, int64_t tick, carom_error *err);
carom_status carom_md_fetch_clock(carom_md *md, carom_error *err);
void carom_md_adopt_rows(carom_md *md);
/* A new list, with the springs of `kept`, or without it those of the saved history. A negative skin is chosen. */
carom_status carom_md_renew_list(carom_md *md, double skin, const carom_kept_contacts *kept, bool keeps_ref_positions,
                                 carom_error *err);

/* Makes the engine's box the present one, and all anew that depends on it. */
carom_status carom_md_refit(carom_md *md, carom_error *err);
/* Up to a tick, or until the minimiser stops. */
carom_status carom_md_tick_to(carom_md *md, int64_t tick, carom_error *err);

/* md_shear.c */
/* The most that the tilt of x along y can come to. */
double carom_md_steepest_tilt(const carom_box *box);
bool carom_md_is_overtilted(const carom_md *md, double strain);
/* Takes whole first edges off the second, until the tilt is least. The strain must have been taken up. */
void carom_md_flip(carom_md *md);
carom_status carom_md_shear_quasistatically(carom_md *md, int64_t target, carom_error *err);
void carom_md_archive_shear(carom_md *md, carom_archive *archive);

/* md_walls.c */
/* Completes the walls' row of a tick, which holds what the controls say. `last` and `duration` are those of the drifts
 * before and after it. `next` has the shifts after that drift, and the spins half way through it. */
void carom_md_move_walls(carom_md *md, int64_t tick, double last, double duration, const carom_wall_setpoint *next);
/* Brings the walls' states to the present row. */
void carom_md_follow_walls(carom_md *md);
/* The first after a tick at which servos choose their speeds; CAROM_NEVER without any. */
int64_t carom_md_next_servo_tick(const carom_md *md, int64_t tick);
carom_status carom_md_drive_servos(carom_md *md, carom_error *err);

/* md_errors.c */
void carom_md_explain_failure(const carom_md *md, carom_error *err);

/* md_setup.c */
carom_extras carom_md_extras(const carom_md_def *def, bool has_spins);
/* Makes what the kernels read, all but the list, from the definition and the particles that the MD engine has. */
carom_status carom_md_adopt(carom_md *md, bool keeps_ewald_choice, carom_error *err);
/* The parts of that which depend on the rank's number of particles, and on the box. */
carom_status carom_md_fit_count(carom_md *md, carom_error *err);
carom_status carom_md_fit_box(carom_md *md, carom_error *err);
carom_nlist_def carom_md_list_def(const carom_md *md);
/* Tabulates the controls from the present up to a tick, less than SETPOINT_STEPS ahead. It brings that
 * forward to the first at which the box must flip, or the lists be made for larger diameters. */
carom_status carom_md_fill_setpoints(carom_md *md, int64_t *end, carom_error *err);
/* Brings the strain, the growth and the walls' poses from one tick on to the present. */
void carom_md_follow_setpoints(carom_md *md, int64_t from);
/* 0 without shear. The step need not be whole. */
carom_status carom_md_read_shear_rate(const carom_md *md, double step, double *rate, carom_error *err);
bool carom_md_has_outgrown_lists(const carom_md *md, double growth);

/* md_coulomb.c. Both do nothing without that force. */
/* Completes its definition for the charges as they are, and says whether the MD engine must adopt that. */
carom_status carom_md_review_coulomb(carom_md *md, bool keeps_choice, bool *has_changed, carom_error *err);
/* After any change of the box, or of the rank's number of particles. */
carom_status carom_md_fit_coulomb(carom_md *md, carom_error *err);

/* md_bodies.c */
/* Works the rigid bodies out from their members. Destroy the list after a failure too. */
carom_status carom_md_find_bodies(carom_md *md, carom_body_list *list, carom_error *err);
/* Does so if they are stale. */
carom_status carom_md_refresh_bodies(carom_md *md, carom_error *err);
/* Loading needs them found. */
void carom_md_archive_bodies(carom_md *md, carom_archive *archive);
void carom_md_destroy_bodies(carom_md *md);

/* md_magnetic.c. The set points must have been filled. */
carom_status carom_md_adopt_coils(carom_md *md, carom_error *err);

/* md_mpi.c. All but the last do nothing for a rank alone. */
/* Finds cuts, unless the ghost exchange has them. */
carom_status carom_md_cut(carom_md *md, carom_error *err);
carom_status carom_md_is_lopsided(const carom_md *md, bool *is_lopsided, carom_error *err);
/* Gives the host's clock the flags that any rank has raised. */
carom_status carom_md_share_clock(carom_md *md, carom_error *err);
void carom_md_refresh_ghosts(carom_md *md);
/* To the clock's target, or a pause. */
carom_status carom_md_run_among_ranks(carom_md *md, carom_error *err);

/* md_observe.c */
/* One of a wall's WALL_WEIGHINGS as last observed, in the scene's units. */
double carom_md_weighed(const carom_md *md, int wall, int sum);
/* Stores the closing kick, so that what follows may change the forces, the time step or the velocities. */
carom_status carom_md_close_step(carom_md *md, carom_error *err);
