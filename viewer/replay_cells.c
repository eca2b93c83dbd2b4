#include "viewer/replay_cells.h"

#include <string.h>

enum { PRESSURE_WORD = 0, VELOCITY_WORD = 1 };

static int find_array(const carom_vti_layout *layout, const char *name, int components) {
    for (int k = 0; k < layout->array_count; k++)
        if (layout->arrays[k].components == components && strcmp(layout->arrays[k].name, name) == 0) return k;
    return -1;
}

/* The last place is kept for a second phase. */
static void add_scalar(replay_cells *c, const carom_vti_layout *layout, int array, int part, const char *ending) {
    if (c->grid.scalars + c->grid.has_second_phase == MAX_SCALARS) {
        c->left_out++;
        return;
    }
    replay_scalar *scalar = &c->scalars[c->grid.scalars];
    *scalar = (replay_scalar){.array = array, .part = part};
    snprintf(scalar->name, sizeof scalar->name, "%s%s%s", part == PART_LOGARITHM ? "log_" : "",
             layout->arrays[array].name, ending);
    c->scalar_names[c->grid.scalars++] = scalar->name;
}

static void add_components(replay_cells *c, const carom_vti_layout *layout, int array) {
    static const char *const OF_VECTOR[] = {"_x", "_y", "_z"}, *const OF_TENSOR[] = {"_xx", "_yy", "_zz",
                                                                                     "_xy", "_yz", "_xz"};
    const int components = layout->arrays[array].components;
    for (int k = 0; k < components && components > 1; k++) {
        const char *ending = (components == 3 ? OF_VECTOR : OF_TENSOR)[k];
        if (!c->has_flow || c->grid.box.dimensions == 3 || !strchr(ending, 'z'))
            add_scalar(c, layout, array, k, ending);
    }
}

/* Components come last, as there may be no room for all; and of those, a tensor's first. */
static void name_scalars(replay_cells *c, const carom_vti_layout *layout) {
    const int second = c->has_flow ? find_array(layout, "second", 1) : -1;
    c->grid.has_second_phase = second >= 0;
    for (int k = 0; k < layout->array_count; k++) {
        const carom_vti_array *array = &layout->arrays[k];
        if (k == c->velocity || k == c->pressure || k == second || array->components > 3) continue;
        const bool is_carried = c->has_flow && array->components == 1 && c->carried == c->grid.scalars;
        add_scalar(c, layout, k, array->components == 1 ? 0 : PART_MAGNITUDE, "");
        if (is_carried) c->carried = c->grid.scalars;
    }
    if (c->has_fluence) add_scalar(c, layout, 0, PART_LOGARITHM, "");
    for (int k = layout->array_count; k-- > 0;)
        if (k != c->velocity) add_components(c, layout, k);
    if (second < 0) return;
    c->grid.has_second_phase = false;
    add_scalar(c, layout, second, 0, "");
    c->grid.has_second_phase = true;
    c->spans[grid_solutes(&c->grid)][1] = 1;
}

static int flow_words(const replay_cells *c) { return VELOCITY_WORD + c->grid.box.dimensions; }

static carom_cells layout_of(const replay_cells *c) {
    carom_cells cells = grid_held(&c->grid);
    cells.pitch = grouped_offset(flow_words(c), false, (c->grid.size[0] + GROUP - 1) / GROUP * GROUP);
    cells.kinds = c->packed_kinds.data;
    return cells;
}

carom_status replay_cells_create(replay_cells *c, carom_device *cpu, const carom_vti_layout *layout, carom_error *err) {
    c->cpu = cpu;
    c->grid = layout->grid;
    c->velocity = find_array(layout, "velocity", 3);
    c->pressure = find_array(layout, "pressure", 1);
    c->has_flow = c->velocity >= 0 && c->pressure >= 0 && c->grid.box.dimensions > 1;
    if (!c->has_flow) c->velocity = c->pressure = -1;
    c->has_fluence = layout->array_count == 1 && find_array(layout, "fluence", 1) == 0;
    name_scalars(c, layout);
    for (int k = 0; k < c->carried; k++) {
        c->spans[k][0] = HUGE_VAL;
        c->spans[k][1] = -HUGE_VAL;
    }
    const size_t cells = grid_cells(&c->grid), rows = cells / (size_t)c->grid.size[0];
    size_t widest = 1;
    for (int k = 0; k < layout->array_count; k++)
        if (layout->arrays[k].cell_bytes > widest) widest = layout->arrays[k].cell_bytes;
    TRY(carom_array_create(cpu, CAROM_HOST, cells * widest, &c->as_saved, err));
    TRY(carom_array_create(cpu, CAROM_HOST, cells, &c->kinds, err));
    for (int k = 0; k < c->grid.scalars; k++)
        TRY(carom_array_create(cpu, CAROM_HOST, cells * sizeof(carom_scalar_cell), &c->scalars[k].cells, err));
    return c->has_flow ? carom_array_create(cpu, CAROM_HOST, rows * layout_of(c).pitch, &c->flow, err) : CAROM_OK;
}

/* From the array that was last read. Returns whether all its values are finite. */
static bool take_flow(replay_cells *c, int components, int first_word, int count) {
    const carom_cells cells = layout_of(c);
    const int words = flow_words(c), rows = cells.size[1] * cells.size[2];
    bool is_finite = true;
    float top = 0;
#pragma omp parallel for schedule(static) num_threads(c->cpu->threads) reduction(& : is_finite) reduction(max : top)
    for (int row = 0; row < rows; row++) {
        const float *saved = (const float *)c->as_saved.data + (size_t)row * (size_t)cells.size[0] * (size_t)components;
        for (int x = 0; x < cells.size[0]; x++, saved += components) {
            real *cell = (real *)((char *)c->flow.data + (size_t)row * cells.pitch + grouped_offset(words, false, x));
            for (int k = 0; k < count; k++) {
                cell[(size_t)(first_word + k) * GROUP] = (real)saved[k];
                is_finite &= isfinite(saved[k]) != 0;
                top = fabsf(saved[k]) > top ? fabsf(saved[k]) : top;
            }
        }
    }
    if (first_word == VELOCITY_WORD && is_finite) c->top_speed = fmax(c->top_speed, (double)top);
    return is_finite;
}

static real part_of_value(const float *value, int part) {
    if (part >= 0) return (real)value[part];
    if (part == PART_LOGARITHM) return (real)(*value > 0 ? log10((double)*value) : (double)-FLT_MAX);
    double square = 0;
    for (int k = 0; k < 3; k++) square += (double)value[k] * (double)value[k];
    return (real)sqrt(square);
}

static void take_scalar(replay_cells *c, int index, size_t components) {
    const replay_scalar *scalar = &c->scalars[index];
    const size_t count = grid_cells(&c->grid);
    const uint8_t *kinds = c->kinds.data;
    carom_scalar_cell *cells = scalar->cells.data;
    double low = c->spans[index][0], high = c->spans[index][1];
#pragma omp parallel for schedule(static) num_threads(c->cpu->threads) reduction(min : low) reduction(max : high)
    for (size_t k = 0; k < count; k++) {
        cells[k].value = part_of_value((const float *)c->as_saved.data + k * components, scalar->part);
        const double value = (double)cells[k].value;
        if (kinds[k] == CELL_SOLID || !isfinite(value)) continue;
        low = value < low ? value : low;
        high = value > high ? value : high;
    }
    if (index >= c->carried) return;
    c->spans[index][0] = low;
    c->spans[index][1] = high;
}

/* Beyond a closed face all is solid. */
static bool is_solid(const replay_cells *c, const uint8_t *solid, carom_cell at) {
    int *const along[] = {&at.x, &at.y, &at.z};
    for (int k = 0; k < 3; k++) {
        const int inside = wrapped(*along[k], c->grid.size[k]);
        if (inside != *along[k] && !c->grid.box.periodic[k]) return true;
        *along[k] = inside;
    }
    return solid[cell_index(c->grid.size, at)];
}

/* Across a face or an edge, as the links of D3Q19 go. */
static bool touches_solid(const replay_cells *c, const uint8_t *solid, carom_cell at) {
    for (int k = 0; k < 27; k++) {
        const int x = k % 3 - 1, y = k / 3 % 3 - 1, z = k / 9 - 1;
        if (x * y * z == 0 && is_solid(c, solid, cell_of(at.x + x, at.y + y, at.z + z))) return true;
    }
    return false;
}

/* Finding the cells at walls, which vortices leave out, takes longer than reading a frame; and most walls stay put. */
static carom_status read_kinds(replay_cells *c, const carom_vti *image, carom_error *err) {
    const size_t count = grid_cells(&c->grid);
    uint8_t *kinds = c->kinds.data, *solid = c->as_saved.data;
    if (image->layout.solid.components > 0)
        TRY(carom_vti_read(image, &image->layout.solid, solid, err));
    else
        memset(solid, 0, count);
    bool has_changed = c->solid_version == 0;
    for (size_t k = 0; k < count; k++) has_changed |= (solid[k] != 0) != (kinds[k] == CELL_SOLID);
    if (!has_changed) return CAROM_OK;
    const bool has_vortices = c->has_flow && c->grid.box.dimensions == 3;
#pragma omp parallel for schedule(static) num_threads(c->cpu->threads)
    for (size_t k = 0; k < count; k++)
        kinds[k] = solid[k]                                                                  ? CELL_SOLID
                   : has_vortices && touches_solid(c, solid, cell_at_index(c->grid.size, k)) ? CELL_BOUNDARY
                                                                                             : CELL_BULK;
    c->solid_version++;
    return carom_kinds_upload(c->cpu, kinds, count, &c->packed_kinds, err);
}

carom_status replay_cells_read(replay_cells *c, const carom_vti *image, carom_error *err) {
    TRY(read_kinds(c, image, err));
    for (int k = 0; k < image->layout.array_count; k++) {
        const carom_vti_array *array = &image->layout.arrays[k];
        TRY(carom_vti_read(image, array, c->as_saved.data, err));
        if ((k == c->pressure && !take_flow(c, 1, PRESSURE_WORD, 1)) ||
            (k == c->velocity && !take_flow(c, 3, VELOCITY_WORD, c->grid.box.dimensions)))
            return carom_fail(err, CAROM_BAD_INPUT, "%s: its %s is not finite in every cell; copy the file again",
                              image->path, array->name);
        for (int scalar = 0; scalar < c->grid.scalars; scalar++)
            if (c->scalars[scalar].array == k) take_scalar(c, scalar, (size_t)array->components);
    }
    return CAROM_OK;
}

void replay_cells_clear(replay_cells *c) {
    memset(c->kinds.data, CELL_SOLID, grid_cells(&c->grid));
    if (c->packed_kinds.data) memset(c->packed_kinds.data, CELL_SOLID * 0x55, c->packed_kinds.width);
}

carom_field_view replay_cells_view(replay_cells *c) {
    const bool *periodic = c->grid.box.periodic;
    carom_field_view view = {.cells = layout_of(c),
                             .values = c->flow.data,
                             .words = flow_words(c),
                             .velocity_at = {VELOCITY_WORD, VELOCITY_WORD + 1, VELOCITY_WORD + 2},
                             .pressure_at = PRESSURE_WORD,
                             .is_periodic = {periodic[0], periodic[1], periodic[2]},
                             .velocity_unit = 1,
                             .pressure_unit = 1,
                             .rate_unit = (real)(1 / c->grid.spacing),
                             /* The saved pressure has the density of the mixture in it. */
                             .second_density = 1,
                             .scalar_count = c->grid.scalars,
                             .host_kinds = c->kinds.data,
                             .scalar_spans = c->has_flow ? (const double (*)[2])c->spans : NULL};
    if (c->grid.has_second_phase) view.second = c->scalars[grid_solutes(&c->grid)].cells.data;
    for (int k = 0; k < c->grid.scalars; k++) {
        view.scalars[k] = (carom_scalar_field){.cells = c->scalars[k].cells.data, .account = &c->no_debt};
        view.stored[k] = (carom_stored_field){.data = c->scalars[k].cells.data,
                                              .is_double = sizeof(real) == sizeof(double),
                                              .stride = sizeof(carom_scalar_cell) / sizeof(real)};
    }
    return view;
}

void replay_cells_destroy(replay_cells *c) {
    carom_array *const arrays[] = {&c->flow, &c->kinds, &c->packed_kinds, &c->as_saved};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
    for (int k = 0; k < MAX_SCALARS; k++) carom_array_destroy(&c->scalars[k].cells);
}
