/* core/particles/body_list.h: finding the rigid bodies among a frame's particles. Their shapes and motions follow from
 * their members' positions and velocities, so files need hold nothing else. */
#pragma once

#include "core/arena.h"
#include "core/particles/bodies.h"
#include "core/particles/frame.h"
#include "core/particles/topology.h"

/* A body is those particles of a molecule that are rigid: none, those with that attribute, or all. */
typedef enum { RIGID_NONE, RIGID_MARKED, RIGID_MOLECULES } carom_rigid_choice;

typedef struct {
    carom_rigid_choice which;
    bool has_spheres;               /* the members have moments of inertia of their own */
    bool is_overdamped;             /* each member then counts as a unit of drag, in place of its mass */
    double shear_rate;              /* of the flow from which velocities are counted */
    const carom_topology *topology; /* which tells the molecules, if the frame does not; or NULL */
} carom_rigidity;

/* On the host. A zeroed one is empty. */
typedef struct {
    carom_bodies bodies;
    size_t member_count, particle_count;
    uint32_t largest;              /* the most members of one */
    double rotations, constraints; /* the degrees of freedom that the bodies' turning has, and that they take away */
    double shared_volume;          /* what the members of clumps have beyond the solids that they make */
    carom_arena arena;
} carom_body_list;

/* For a whole frame. CAROM_BAD_INPUT has a message without a place. Destroy the list after a failure too. */
carom_status carom_body_list_fill(carom_body_list *list, const carom_frame *frame, carom_rigidity rigidity,
                                  carom_error *err);
/* From the centre to a member. */
dvec carom_body_arm(const carom_bodies *bodies, int body, uint32_t member);
/* How many axes it can turn about. */
int carom_body_rotations(const carom_body_shape *shape);
void carom_body_list_destroy(carom_body_list *list);
