#include "viz/draw/space.h"

/* The slice covers what lies behind it, but for the particles that no wall hides, which show through. */
static void draw_veiling_slice(const carom_space_drawing *s) {
    static const double SHOWING = 0.7;
    glDepthMask(GL_FALSE);
    carom_draw_sheet(&s->fields);
    if (!view_shows_force_chains(s->fields.view)) carom_draw_layer(&s->particles, SHOWING);
    glDepthMask(GL_TRUE);
    glColorMask(GL_FALSE, GL_FALSE, GL_FALSE, GL_FALSE);
    carom_draw_sheet(&s->fields);
    glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
}

static bool trails_lie_under(const carom_drawing *d) { return d->is_flat && !drawing_follows_points(d); }

/* A haze hides no vortex or edge that lies in it, and faint grains hide no chain. */
static void draw_particles(const carom_space_drawing *s) {
    static const double FAINT[] = {0.2, 0.45};
    const carom_drawing *d = &s->particles;
    const bool has_chains = view_shows_force_chains(d->view);
    glDepthMask(!carom_spheres_are_haze(d) && !has_chains);
    if (d->spheres > 0) carom_draw_layer(d, has_chains ? FAINT[d->is_flat] : 1);
    glDepthMask(GL_TRUE);
    if (!has_chains) return;
    carom_draw_use(&s->contacts);
    carom_draw_force_chains(&s->contacts, d->scale->diameter);
    carom_draw_use(d->view->has_fields ? &s->fields : d);
}

/* In two dimensions the order is that of depth. */
static carom_status draw_opaque(const carom_space_drawing *s, carom_error *err) {
    const carom_drawing *fields = &s->fields, *particles = &s->particles;
    const carom_view *view = fields->view;
    const bool is_flat = fields->is_flat, has_spheres = particles->spheres > 0;
    if (view->has_particles) carom_draw_use(particles);
    if (has_spheres) carom_shade_spheres(particles);
    if (view->has_fields) carom_draw_use(fields);
    if (!is_flat) carom_draw_walls(fields, false);
    if (drawing_has_sheet(fields) && !is_flat && has_spheres)
        draw_veiling_slice(s);
    else if (drawing_has_sheet(fields))
        carom_draw_sheet(fields);
    carom_draw_wall_sections(fields);
    carom_draw_streamlines(fields);
    if (fields->drawables->trace_lines) TRY(carom_draw_coils(fields, err));
    if (is_flat) carom_draw_walls(fields, false);
    if (is_flat) carom_draw_box(fields);
    carom_draw_arrows(fields);
    if (view->trails.is_shown && trails_lie_under(particles)) TRY(carom_draw_trails(particles, err));
    draw_particles(s);
    carom_draw_arrows(particles);
    carom_draw_volumes(fields, false);
    return CAROM_OK;
}

static carom_status draw_translucent(const carom_space_drawing *s, carom_error *err) {
    const carom_drawing *fields = &s->fields;
    glDepthMask(GL_FALSE);
    if (fields->view->shadows) carom_draw_shadows(fields);
    if (!fields->is_flat) carom_draw_box(fields);
    if (fields->view->trails.is_shown && !trails_lie_under(&s->particles)) TRY(carom_draw_trails(&s->particles, err));
    carom_draw_volumes(fields, true);
    carom_draw_walls(fields, true);
    return CAROM_OK;
}

static void draw_labels(const carom_space_drawing *s) {
    const carom_view *view = s->fields.view;
    const carom_drawing *colored = view_colors_fluid(view)              ? &s->fields
                                   : view->color == COLOR_CONTACT_FORCE ? &s->contacts
                                                                        : &s->particles;
    if (view->axes) carom_draw_axes(colored);
    if (view->labels)
        carom_draw_labels(colored, color_is_categorical(view->color)
                                       ? NULL
                                       : view_color_title(view, colored->drawables->scalar_names));
    if (view->labels) carom_draw_arrow_key(view_has_particle_vector(view) ? &s->particles : &s->fields);
    if (view->scale_bar.is_shown) carom_draw_scale_bar(colored);
}

carom_status carom_space_draw(const carom_space_drawing *s, carom_error *err) {
    const carom_drawing *d = &s->fields;
    carom_picture *p = d->picture;
    /* Spheres and fine lines smooth their own edges. */
    const bool needs_samples = d->drawables->grid || d->drawables->trace_lines || drawing_has_walls(d) ||
                               d->view->shadows || view_shows_force_chains(d->view);
    carom_draw_begin(d, needs_samples ? carom_picture_multisampled(p) : p->finished);
    TRY(draw_opaque(s, err));
    TRY(draw_translucent(s, err));
    if (needs_samples)
        glBlitNamedFramebuffer(p->multisampled, p->finished, 0, 0, p->tile[0], p->tile[1], 0, 0, p->tile[0], p->tile[1],
                               GL_COLOR_BUFFER_BIT, GL_NEAREST);
    glBindFramebuffer(GL_FRAMEBUFFER, p->finished);
    draw_labels(s);
    return CAROM_OK;
}

static carom_status gather_particles(carom_space_drawing *s, carom_error *err) {
    carom_drawing *d = &s->particles;
    if (d->gather.particles.count > 0) TRY(carom_gather_spheres(d, err));
    TRY(carom_draw_follow(d, d->gather, &d->coloring, d->scale, err));
    if (d->view->arrows.is_shown && view_has_particle_vector(d->view)) TRY(carom_gather_arrows(d, err));
    return view_shows_force_chains(d->view) ? carom_gather_force_chains(&s->contacts, err) : CAROM_OK;
}

static carom_status gather_fields(carom_drawing *d, carom_error *err) {
    const carom_view *view = d->view;
    carom_gather samples = d->gather;
    samples.samples_walls = view->surface && drawing_has_walls(d);
    samples.samples_shear = samples.samples_walls && drawing_paints_shear(d);
    for (int k = 0, cursor = 0; k < d->drawables->shapes.count && samples.samples_shear; k++)
        samples.samples_shear = carom_shape_holds_fluid_still(d->drawables, &d->drawables->shapes.each[k], &cursor);
    TRY(carom_draw_follow(d, samples, &d->coloring, d->scale, err));
    /* A field that turns out to have both signs must be clear where it is 0. */
    const double *range = d->scale->range;
    if (view->volume.is_shown && view->colormap == UNSAID && fabs(range[0] + range[1]) < 0.5 * (range[1] - range[0]))
        d->coloring.map = MAP_COOLWARM;
    if (samples.samples_walls && view->vortices.is_shown) {
        carom_scale in_bulk = {0};
        TRY(carom_draw_follow(d, d->gather, &d->coloring, &in_bulk, err));
        d->scale->swirl = in_bulk.swirl;
    }
    if (drawing_has_sheet(d)) TRY(carom_gather_sheet(d, err));
    if (view->streamlines.is_shown && !d->drawables->trace_lines) TRY(carom_gather_streamlines(d, err));
    if (view->arrows.is_shown && !view_has_particle_vector(view)) TRY(carom_gather_arrows(d, err));
    return carom_gather_volumes(d, err);
}

static carom_status draw_from_light(carom_space_drawing s, carom_error *err) {
    TRY(carom_aim_light(&s.fields, err));
    s.fields.picture = s.particles.picture = s.contacts.picture = &s.fields.renderer->light;
    carom_draw_begin(&s.fields, carom_picture_multisampled(s.fields.picture));
    return draw_opaque(&s, err);
}

/* Ambient occlusion looks further than tiles overlap. */
static void draw_overview(carom_drawing particles) {
    particles.is_overview = true;
    carom_draw_use(&particles);
    carom_shade_spheres(&particles);
}

static carom_drawing drawing_in(carom_drawing d, carom_coloring coloring, carom_scale *scale) {
    d.coloring = coloring;
    d.gather.color = coloring.color;
    d.gather.job = GATHER_SAMPLES;
    d.scale = scale;
    return d;
}

carom_status carom_space_prepare(carom_space_drawing *s, carom_drawing d, carom_error *err) {
    const carom_view *view = d.view;
    carom_picture *p = d.picture;
    const int dimensions = d.drawables->box.dimensions;
    const bool colors_fluid = view_colors_fluid(view), colors_contacts = view->color == COLOR_CONTACT_FORCE;
    if (!p->scale.is_set) p->other_scale.is_set = false;
    p->projection = carom_projection_of(view, &d.drawables->box, p->size);
    if (drawing_has_sheet(&d)) {
        const int axis = drawing_plane_axis(&d);
        const double side = p->projection.spread > 0
                                ? dvec_along(dvec_sub(p->projection.eye, carom_sheet_corner(&d)), axis)
                                : -dvec_along(p->projection.forward, axis);
        d.eye_side = dvec_scale(dvec_of(axis == 0, axis == 1, axis == 2), copysign(1, side));
    }
    *s = (carom_space_drawing){0};
    s->fields = drawing_in(d, carom_coloring_of_fluid(view, dimensions, d.gather.fields.scalar_spans),
                           colors_fluid ? &p->scale : &p->other_scale);
    s->particles = drawing_in(d, carom_coloring_of_particles(view, dimensions),
                              colors_fluid      ? &p->other_scale
                              : colors_contacts ? &s->spare_scales[0]
                                                : &p->scale);
    s->contacts = drawing_in(d, carom_coloring_of_contacts(view), colors_contacts ? &p->scale : &s->spare_scales[1]);
    if (view->has_particles) TRY(gather_particles(s, err));
    if (view->has_fields) TRY(gather_fields(&s->fields, err));
    TRY(carom_mesh_walls(&s->fields, err));
    if (picture_is_tiled(p) && !d.is_flat && s->particles.spheres > 0) draw_overview(s->particles);
    return view->shadows ? draw_from_light(*s, err) : CAROM_OK;
}
