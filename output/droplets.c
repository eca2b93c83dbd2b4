/* The droplets of a fluid's second phase: their number, sizes, places and velocities. */
#include "core/dynarray.h"
#include "output/outputs.h"

#include <stdlib.h>

typedef struct {
    double volume, center[3], velocity[3]; /* sums over its cells, weighted by their fractions */
    size_t first;                          /* of its cells, which settles a tie */
} droplet;

/* Its place goes on across the periodic faces of the box. */
typedef struct {
    int at[3], droplet;
} reached_cell;

typedef struct {
    const carom_grid *grid;
    const float *velocities;
    float *fractions; /* a cell's is 0 once it has been reached */
    DYNARRAY(droplet) droplets;
    DYNARRAY(reached_cell) cells;
    bool has_failed;
} flood;

/* Takes the cell into its droplet, if it lies in the box and has over so much of the second phase. */
static void reach(flood *f, reached_cell cell, float least) {
    const int *size = f->grid->size;
    int in_box[3];
    for (int k = 0; k < 3; k++) {
        in_box[k] = (cell.at[k] % size[k] + size[k]) % size[k];
        if (in_box[k] != cell.at[k] && !f->grid->box.periodic[k]) return;
    }
    const size_t index = cell_index(size, cell_of(in_box[0], in_box[1], in_box[2]));
    const double fraction = (double)f->fractions[index];
    if (!(f->fractions[index] > least)) return;
    droplet *own = &f->droplets.items[cell.droplet];
    own->volume += fraction;
    for (size_t k = 0; k < 3; k++) {
        own->center[k] += fraction * cell.at[k];
        own->velocity[k] += fraction * (double)f->velocities[3 * index + k];
    }
    f->fractions[index] = 0;
    f->has_failed |= !APPEND(f->cells, cell);
}

static void spread(flood *f, size_t first, float least) {
    for (size_t k = first; k < f->cells.count; k++)
        for (int side = 0; side < 2 * f->grid->box.dimensions; side++) {
            reached_cell next = f->cells.items[k];
            next.at[side / 2] += side % 2 * 2 - 1;
            reach(f, next, least);
        }
}

static int by_volume(const void *a, const void *b) {
    const droplet *first = a, *second = b;
    if (first->volume != second->volume) return first->volume < second->volume ? 1 : -1;
    return (first->first > second->first) - (first->first < second->first);
}

/* A droplet is joined through the faces of cells that are over half full. The rest of the interface then goes to the
 * nearest. */
static void find_droplets(flood *f) {
    for (size_t index = 0; index < grid_cells(f->grid) && !f->has_failed; index++) {
        if (!(f->fractions[index] > 0.5F)) continue;
        const carom_cell at = cell_at_index(f->grid->size, index);
        const size_t first = f->cells.count;
        f->has_failed = !APPEND(f->droplets, ((droplet){.first = index}));
        if (f->has_failed) return;
        reach(f, (reached_cell){.at = {at.x, at.y, at.z}, .droplet = (int)f->droplets.count - 1}, 0.5F);
        spread(f, first, 0.5F);
    }
    spread(f, 0, 0);
    if (f->droplets.count > 0) qsort(f->droplets.items, f->droplets.count, sizeof(droplet), by_volume);
}

static void print_droplet(const flood *f, size_t number, double time, FILE *stream) {
    const carom_box *box = &f->grid->box;
    const droplet *own = &f->droplets.items[number];
    const double volume = own->volume * grid_cell_volume(f->grid);
    double row[11] = {time, (double)f->droplets.count, (double)number, volume,
                      box->dimensions == 2 ? sqrt(4 / CAROM_PI * volume) : cbrt(6 / CAROM_PI * volume)};
    for (int k = 0; k < box->dimensions; k++) {
        const double place = (own->center[k] / own->volume + 0.5) / f->grid->size[k];
        row[5 + k] = box->origin[k] + box->size[k] * (place - floor(place));
        row[8 + k] = own->velocity[k] / own->volume;
    }
    carom_recorder_print_row(stream, row, COUNT_OF(row));
}

static carom_status print_droplets(carom_output_run *output, const float *velocities, float *fractions,
                                   carom_error *err) {
    carom_records *records = &output->file->records;
    flood f = {.grid = &output->state->model->grid, .velocities = velocities, .fractions = fractions};
    find_droplets(&f);
    for (size_t k = 0; k < f.droplets.count && !f.has_failed; k++)
        print_droplet(&f, k, output->state->now.time, records->stream);
    if (f.droplets.count == 0) {
        double row[11] = {output->state->now.time, 0};
        for (size_t k = 2; k < COUNT_OF(row); k++) row[k] = (double)NAN;
        carom_recorder_print_row(records->stream, row, COUNT_OF(row));
    }
    free(f.droplets.items);
    free(f.cells.items);
    return f.has_failed ? carom_out_of_memory(err) : carom_records_commit(records, err);
}

/* Gives a block from malloc with so many floats for each cell of the whole. */
static carom_status join_ranks(const carom_state *state, const float *own, size_t each, void **whole,
                               carom_error *err) {
    size_t bytes = grid_own_cells(&state->model->grid) * each * sizeof *own;
    *whole = malloc(bytes);
    if (*whole) memcpy(*whole, own, bytes);
    TRY(carom_ranks_agree(state->device->ranks, *whole ? CAROM_OK : carom_out_of_memory(err), err));
    return carom_allgatherv(state->device->ranks, whole, &bytes, err);
}

static carom_status write_droplets(carom_output_run *output, carom_error *err) {
    const carom_state *state = output->state;
    const size_t cells = grid_own_cells(&state->model->grid), values = 4 + (size_t)state->model->grid.scalars;
    carom_array *fields = output->own;
    if (!fields->data)
        TRY(carom_array_create(state->device, CAROM_MAPPED, values * cells * sizeof(float), fields, err));
    TRY(state->fields->read(state->field_owner, fields->data, err));
    float *own_fractions = (float *)fields->data + (values - 1) * cells;
    if (!state->device->ranks) return print_droplets(output, fields->data, own_fractions, err);
    void *velocities = NULL, *fractions = NULL;
    carom_status status = join_ranks(state, fields->data, 3, &velocities, err);
    if (status == CAROM_OK) status = join_ranks(state, own_fractions, 1, &fractions, err);
    if (status == CAROM_OK && output->file->records.stream) status = print_droplets(output, velocities, fractions, err);
    free(velocities);
    free(fractions);
    return status;
}

static carom_status read_droplets(carom_model *model, carom_reader *reader, carom_output *output, carom_error *err) {
    (void)reader;
    output->host_bytes_a_cell = (4 + model->grid.scalars) * (double)sizeof(float);
    if (model->grid.has_second_phase) return CAROM_OK;
    return key_fail(err, carom_node_get(output->node, "droplets"),
                    "droplets are of a second phase; add `fluid.second`, or remove this");
}

static carom_status write_heading(carom_output_run *output, carom_error *err) {
    carom_records *records = &output->file->records;
    if (records->committed > 0) return CAROM_OK;
    fputs("time,count,droplet,volume,diameter,center_x,center_y,center_z,velocity_x,velocity_y,velocity_z\n",
          records->stream);
    return carom_records_commit(records, err);
}

static void destroy(carom_output_run *output) { carom_array_destroy(output->own); }

const carom_writer carom_droplets_output = {
    .name = "droplets",
    .form = "`NAME.csv`",
    .doc = "A row for [each droplet](droplets.md#counting-droplets) of a fluid's second phase.",
    .ending = ".csv",
    .needs = NEEDS_FLOW,
    .grows = true,
    .takes_stage = true,
    .own_bytes = sizeof(carom_array),
    .read = read_droplets,
    .open = write_heading,
    .write = write_droplets,
    .end_stage = carom_output_end_own_stage,
    .destroy = destroy};
