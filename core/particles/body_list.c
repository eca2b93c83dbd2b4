#include "core/particles/body_list.h"

#include "core/particles/clump.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    double molecule;
    uint32_t id;
} labelled;

static int by_molecule(const void *a, const void *b) {
    const labelled *first = a, *second = b;
    const int order = compare_doubles(&first->molecule, &second->molecule);
    return order ? order : (first->id > second->id) - (first->id < second->id);
}

static carom_status list_rigid(const carom_frame *frame, carom_rigidity rigidity, carom_arena *scratch, labelled **out,
                               size_t *count, carom_error *err) {
    uint32_t *sets = NULL;
    if (!(frame->attributes & ATTRIBUTE_BIT(molecule)) && rigidity.topology) {
        TRY_TAKE(scratch, sets, frame->count, err);
        carom_topology_molecules(rigidity.topology, frame->count, sets);
    }
    labelled *list;
    TRY_TAKE(scratch, list, frame->count, err);
    bool is_sorted = true;
    *count = 0;
    for (size_t i = 0; i < frame->count; i++) {
        const double molecule = sets ? sets[i] : frame_attribute(frame, ATTRIBUTE_molecule, i);
        if (molecule <= 0 || (rigidity.which == RIGID_MARKED && frame_attribute(frame, ATTRIBUTE_rigid, i) == 0))
            continue;
        is_sorted &= *count == 0 || list[*count - 1].molecule <= molecule;
        list[(*count)++] = (labelled){.molecule = molecule, .id = (uint32_t)i};
    }
    if (!is_sorted) qsort(list, *count, sizeof *list, by_molecule);
    *out = list;
    return CAROM_OK;
}

/* A molecule of one particle is no body. */
static carom_status group_members(carom_body_list *list, const carom_frame *frame, const labelled *rigid, size_t count,
                                  carom_body_shape **shapes, carom_error *err) {
    carom_bodies *b = &list->bodies;
    int *body_of;
    TRY_TAKE(&list->arena, body_of, frame->count, err);
    TRY_TAKE(&list->arena, *shapes, count / 2, err);
    TRY_TAKE(&list->arena, b->states, count / 2, err);
    TRY_TAKE(&list->arena, b->members, count, err);
    for (size_t i = 0; i < frame->count; i++) body_of[i] = NO_BODY;
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && rigid[end].molecule == rigid[begin].molecule) end++;
        if (end - begin < 2) continue;
        (*shapes)[b->count] =
            (carom_body_shape){.first = (uint32_t)list->member_count, .count = (uint32_t)(end - begin)};
        for (size_t k = begin; k < end; k++) {
            const uint32_t id = rigid[k].id;
            body_of[id] = b->count;
            b->members[list->member_count++] =
                (carom_body_member){.radius = frame->diameter[id] / 2, .id = id, .type = (uint32_t)frame->type[id]};
        }
        if (end - begin > list->largest) list->largest = (uint32_t)(end - begin);
        b->count++;
    }
    b->body_of = body_of;
    b->shapes = *shapes;
    return CAROM_OK;
}

/* Jacobi's method. It leaves the moments on the diagonal, and returns the rotation from the principal axes. */
static carom_quaternion diagonalise(double tensor[3][3]) {
    enum { SWEEPS = 12 };
    carom_quaternion q = {.w = 1};
    const double trace = tensor[0][0] + tensor[1][1] + tensor[2][2];
    for (int step = 0; step < 3 * SWEEPS; step++) {
        const int k = step % 3, i = (k + 1) % 3, j = (k + 2) % 3;
        if (fabs(tensor[i][j]) <= 1e-15 * trace) continue;
        const double gap = tensor[i][i] - tensor[j][j],
                     angle = gap != 0 ? atan(2 * tensor[i][j] / gap) / 2 : CAROM_PI / 4;
        const double c = cos(angle), s = sin(angle), shift = s / c * tensor[i][j], ik = tensor[i][k], jk = tensor[j][k];
        tensor[i][i] += shift;
        tensor[j][j] -= shift;
        tensor[i][j] = tensor[j][i] = 0;
        tensor[i][k] = tensor[k][i] = c * ik + s * jk;
        tensor[j][k] = tensor[k][j] = c * jk - s * ik;
        q = quaternion_product(q, quaternion_of_turn(dvec_scale(dvec_axis(k), angle)));
    }
    return quaternion_normalised(q);
}

/* A body is taken to be linear if it is this thin, as a ratio of moments: files round their positions. */
static const double THINNEST = 1e-7;

static double weight_of(const carom_frame *frame, carom_rigidity rigidity, uint32_t id) {
    return rigidity.is_overdamped ? 1 : frame->mass[id];
}

/* Leaves the members' offsets from the centre, along the box's axes. */
static void find_centre(const carom_frame *frame, carom_rigidity rigidity, carom_body_shape *shape,
                        carom_body_member *members, carom_body_state *state) {
    const dvec first = dvec_from(frame->position + 3 * (size_t)members->id);
    dvec moment = {0}, momentum = {0};
    for (carom_body_member *m = members; m < members + shape->count; m++) {
        const double weight = weight_of(frame, rigidity, m->id);
        double offset[3];
        dvec_store(dvec_sub(dvec_from(frame->position + 3 * (size_t)m->id), first), offset);
        carom_box_nearest_image(&frame->box, offset);
        m->offset = dvec_from(offset);
        shape->mass += weight;
        shape->true_mass += frame->mass[m->id];
        moment = dvec_add_scaled(moment, m->offset, weight);
        momentum = dvec_add_scaled(momentum, dvec_from(frame->velocity + 3 * (size_t)m->id), weight);
    }
    double centre[3];
    dvec_store(dvec_add_scaled(first, moment, 1 / shape->mass), centre);
    carom_box_to_fractions(&frame->box, centre, centre);
    *state = (carom_body_state){.centre = dvec_from(centre), .velocity = dvec_scale(momentum, 1 / shape->mass)};
    for (carom_body_member *m = members; m < members + shape->count; m++)
        m->offset = dvec_add_scaled(m->offset, moment, -1 / shape->mass);
}

/* Gives the rotation from the principal axes. */
static carom_quaternion find_axes(int dimensions, double tensor[3][3], carom_body_shape *shape) {
    const bool is_flat = dimensions == 2;
    const carom_quaternion orientation = is_flat ? (carom_quaternion){.w = 1} : diagonalise(tensor);
    const double largest = fmax(tensor[0][0], fmax(tensor[1][1], tensor[2][2]));
    double inverse[3];
    for (int k = 0; k < 3; k++)
        inverse[k] = tensor[k][k] > THINNEST * largest && (k == 2 || !is_flat) ? 1 / tensor[k][k] : 0;
    shape->inverse_moments = dvec_from(inverse);
    return orientation;
}

/* Whether its members' masses are their shares of one uniform solid. */
static bool is_solid(const carom_frame *frame, const carom_clump *clump, const carom_body_shape *shape,
                     const carom_body_member *members) {
    for (uint32_t k = 0; k < shape->count && clump->shares; k++)
        if (fabs(frame->mass[members[k].id] / shape->mass - clump->shares[k]) > 2e-3 * clump->shares[k]) return false;
    return clump->shares != NULL;
}

/* Replaces the inertia of the members, `tensor`, with that of the solid. The spin stays. */
static void adopt_solid(const carom_clump *clump, int dimensions, double tensor[3][3], carom_body_shape *shape,
                        carom_body_state *state) {
    static const int PARTS[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
    const double (*second)[3] = clump->second_moments;
    const dvec spin = body_spin(shape, state->orientation, state->angular_momentum);
    double solid[3][3];
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            solid[i][j] = shape->mass * ((i == j ? second[0][0] + second[1][1] + second[2][2] : 0) - second[i][j]);
            tensor[i][j] = solid[i][j] - tensor[i][j];
        }
    state->angular_momentum = dvec_of(dvec_dot(dvec_from(solid[0]), spin), dvec_dot(dvec_from(solid[1]), spin),
                                      dvec_dot(dvec_from(solid[2]), spin));
    state->orientation = find_axes(dimensions, solid, shape);
    for (int k = 0; k < 6; k++) {
        const dvec a = quaternion_rotate(state->orientation, dvec_axis(PARTS[k][0]));
        const dvec b = quaternion_rotate(state->orientation, dvec_axis(PARTS[k][1]));
        for (int i = 0; i < 3; i++) shape->excess[k] += dvec_along(a, i) * dvec_dot(dvec_from(tensor[i]), b);
    }
}

static void measure(const carom_frame *frame, carom_rigidity rigidity, const carom_clump *clump,
                    carom_body_shape *shape, carom_body_member *members, carom_body_state *state) {
    double tensor[3][3] = {0}, of_members[3][3];
    dvec turning = {0};
    for (const carom_body_member *m = members; m < members + shape->count; m++) {
        const double weight = weight_of(frame, rigidity, m->id);
        const double own = rigidity.has_spheres && !rigidity.is_overdamped ? frame_inertia(frame, m->id) : 0;
        const dvec r = m->offset, own_flow = dvec_of(rigidity.is_overdamped ? 0 : rigidity.shear_rate * r.y, 0, 0);
        const dvec v =
            dvec_add_scaled(dvec_sub(dvec_from(frame->velocity + 3 * (size_t)m->id), state->velocity), own_flow, 1);
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++)
                tensor[i][j] +=
                    (i == j ? weight * dvec_dot(r, r) + own : 0) - weight * dvec_along(r, i) * dvec_along(r, j);
        turning = dvec_add_scaled(turning, dvec_cross(r, v), weight);
        if (frame->has_spins) turning = dvec_add_scaled(turning, dvec_from(frame->spin + 3 * (size_t)m->id), own);
        shape->reach = fmax(shape->reach, dvec_length(r) + m->radius);
    }
    memcpy(of_members, tensor, sizeof tensor);
    state->orientation = find_axes(frame->box.dimensions, tensor, shape);
    state->angular_momentum = turning;
    if (!rigidity.is_overdamped && is_solid(frame, clump, shape, members))
        adopt_solid(clump, frame->box.dimensions, of_members, shape, state);
    for (carom_body_member *m = members; m < members + shape->count; m++)
        m->offset = quaternion_rotate_back(state->orientation, m->offset);
}

/* Its members are found by their nearest images, and must not meet those of its own image. */
static carom_status check_width(const carom_frame *frame, const carom_body_shape *shape,
                                const carom_body_member *members, carom_error *err) {
    const double period = carom_box_narrowest_period(&frame->box);
    for (uint32_t i = 0; i < shape->count && 4 * shape->reach >= period; i++)
        for (uint32_t j = 0; j < i && 2 * (dvec_length(members[i].offset) + shape->reach) >= period; j++) {
            const double width = dvec_length(dvec_sub(members[i].offset, members[j].offset));
            if (2 * width >= period)
                return carom_fail(
                    err, CAROM_BAD_INPUT,
                    "the rigid body of particles %u and %u (counting from 0) is at least %g wide, which is over "
                    "half the box (%g); enlarge the box, or make less of it rigid",
                    members[j].id, members[i].id, width, period);
        }
    return CAROM_OK;
}

int carom_body_rotations(const carom_body_shape *shape) {
    return (shape->inverse_moments.x > 0) + (shape->inverse_moments.y > 0) + (shape->inverse_moments.z > 0);
}

static carom_status fill(carom_body_list *list, const carom_frame *frame, carom_rigidity rigidity,
                         carom_clump_cache *cache, carom_arena *scratch, carom_error *err) {
    const carom_bodies *b = &list->bodies;
    labelled *rigid;
    size_t count;
    carom_body_shape *shapes;
    TRY(list_rigid(frame, rigidity, scratch, &rigid, &count, err));
    TRY(group_members(list, frame, rigid, count, &shapes, err));
    for (int k = 0; k < b->count; k++) {
        carom_body_member *members = b->members + shapes[k].first;
        carom_clump clump = {0};
        find_centre(frame, rigidity, &shapes[k], members, &b->states[k]);
        if (rigidity.has_spheres)
            TRY(carom_clump_measure(cache, members, shapes[k].count, frame->box.dimensions, &clump, err));
        measure(frame, rigidity, &clump, &shapes[k], members, &b->states[k]);
        TRY(check_width(frame, &shapes[k], members, err));
        for (uint32_t n = 0; n < shapes[k].count && clump.shares; n++)
            list->shared_volume +=
                carom_ball_volume(frame->box.dimensions, 2 * members[n].radius) - clump.shares[n] * clump.volume;
        list->rotations += rigidity.is_overdamped ? 0 : carom_body_rotations(&shapes[k]);
    }
    list->constraints = frame->box.dimensions * (double)(list->member_count - (size_t)b->count) - list->rotations;
    return CAROM_OK;
}

carom_status carom_body_list_fill(carom_body_list *list, const carom_frame *frame, carom_rigidity rigidity,
                                  carom_error *err) {
    *list = (carom_body_list){.particle_count = frame->count};
    carom_arena scratch = {0};
    carom_clump_cache cache = {0};
    const carom_status status =
        rigidity.which == RIGID_NONE ? CAROM_OK : fill(list, frame, rigidity, &cache, &scratch, err);
    carom_clump_cache_destroy(&cache);
    carom_arena_destroy(&scratch);
    return status;
}

dvec carom_body_arm(const carom_bodies *bodies, int body, uint32_t member) {
    return quaternion_rotate(bodies->states[body].orientation, bodies->members[member].offset);
}

void carom_body_list_destroy(carom_body_list *list) {
    carom_arena_destroy(&list->arena);
    *list = (carom_body_list){0};
}
