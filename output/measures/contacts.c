/* The output `contacts`. */
#include "io/contacts.h"
#include "model/walls/displacement.h"
#include "output/measures/series.h"

#include <stdlib.h>

static bool is_csv(const carom_output *output) { return carom_name_ends_with(output->file, ".csv"); }

static carom_status check_stages(const carom_model *model, carom_output *output, carom_error *err) {
    if (model_has_force(model, "contact")) return CAROM_OK;
    return node_fail(
        err, output->node,
        "`contacts` lists those of grains, and no force is a `contact`; add one, or write `coordination` instead");
}

static carom_status read_keys(carom_model *model, carom_reader *reader, carom_output *output, carom_error *err) {
    enum { CONTACTS_A_GRAIN = 4 };
    (void)reader;
    output->check_stages = check_stages;
    output->host_bytes_a_particle = CONTACTS_A_GRAIN * sizeof(carom_contact_load) + sizeof(carom_local_particle);
    carom_output_count_workspace(model, output);
    if (is_csv(output) || carom_name_ends_with(output->file, ".dump")) return CAROM_OK;
    return node_fail(err, carom_node_get(output->node, "contacts"),
                     "cannot write '%.80s' as contacts; end its name with .csv or .dump", output->file);
}

static carom_status write_heading(carom_output_run *output, carom_error *err) {
    carom_records *records = &output->file->records;
    if (records->committed > 0 || !is_csv(output->def)) return CAROM_OK;
    carom_contacts_write_csv_heading(records->stream);
    return carom_records_commit(records, err);
}

/* All that one moment needs. */
typedef struct {
    carom_array on_device;
    carom_contact_loads contacts;
    int64_t *frame_ids; /* those that users see, in the order of a frame */
    carom_arena scratch;
} listing;

static int by_ids(const void *first, const void *second) {
    const carom_contact_load *a = first, *b = second;
    return a->id != b->id ? (a->id > b->id) - (a->id < b->id) : (a->other > b->other) - (a->other < b->other);
}

static carom_status list_all(const carom_state *state, listing *l, carom_error *err) {
    carom_contact_loads *contacts = &l->contacts;
    size_t count = 0;
    if (state->particles->list_contacts)
        TRY(state->particles->list_contacts(state->particle_owner, &l->on_device, &count, err));
    size_t bytes = count * sizeof *contacts->items;
    contacts->items = malloc(bytes + 1);
    if (!contacts->items) return carom_out_of_memory(err);
    if (count > 0) TRY(carom_download(state->device, contacts->items, l->on_device.data, bytes, err));
    TRY(carom_allgatherv(state->device->ranks, (void **)&contacts->items, &bytes, err));
    contacts->count = contacts->capacity = bytes / sizeof *contacts->items;
    if (contacts->count > 0) qsort(contacts->items, contacts->count, sizeof *contacts->items, by_ids);
    return CAROM_OK;
}

/* The ids of a view count the absorbed too, and a frame's places do not. */
static carom_status find_user_ids(carom_output_run *output, listing *l, int64_t **user_ids, carom_error *err) {
    carom_state *state = output->state;
    carom_workspace *w = &output->all->workspace;
    const uint32_t *present;
    size_t count;
    TRY(carom_outputs_gather(output, NEEDS_PLACES_ALONE, err));
    TRY(carom_workspace_list_present(w, &l->scratch, &present, &count, err));
    TRY(carom_state_fetch(state, err));
    size_t bytes = state->frame.count * sizeof *l->frame_ids;
    l->frame_ids = malloc(bytes + 1);
    if (!l->frame_ids) return carom_out_of_memory(err);
    for (size_t i = 0; i < state->frame.count; i++)
        l->frame_ids[i] = (int64_t)frame_attribute(&state->frame, ATTRIBUTE_user_id, i);
    TRY(carom_allgatherv(state->device->ranks, (void **)&l->frame_ids, &bytes, err));
    TRY_TAKE(&l->scratch, *user_ids, w->job.count, err);
    for (size_t i = 0; i < count; i++) (*user_ids)[present[i]] = l->frame_ids[i];
    return CAROM_OK;
}

static carom_status write_listing(carom_output_run *output, listing *l, carom_error *err) {
    carom_state *state = output->state;
    carom_records *records = &output->file->records;
    int64_t *user_ids;
    TRY(list_all(state, l, err));
    TRY(find_user_ids(output, l, &user_ids, err));
    if (!records->stream) return CAROM_OK;
    const carom_box shown = carom_stage_shown_box(&state->stage_time, state->now, &state->frame.box);
    const carom_contact_frame frame = {.contacts = l->contacts.items,
                                       .count = l->contacts.count,
                                       .user_ids = user_ids,
                                       .origin = dvec_from(state->frame.box.origin),
                                       .box = &shown,
                                       .step = state->now.step,
                                       .time = state->now.time,
                                       .threads = state->device->threads};
    (is_csv(output->def) ? carom_contacts_write_csv : carom_contacts_write_dump)(records->stream, &frame);
    return carom_records_commit(records, err);
}

static carom_status write_contacts(carom_output_run *output, carom_error *err) {
    listing l = {0};
    const carom_status status = write_listing(output, &l, err);
    carom_array_destroy(&l.on_device);
    free(l.contacts.items);
    free(l.frame_ids);
    carom_arena_destroy(&l.scratch);
    return status;
}

/* A grain has about three rows, each as slow to write as one of a trajectory's. */
static double seconds(const carom_output_run *output) { return 12e-6 * (double)output->state->particle_count; }

const carom_writer carom_contacts_output = {
    .name = "contacts",
    .form = "`NAME.csv` or `.dump`",
    .doc = "Each [contact between grains](files.md#contacts), with its force. OVITO loads the dump as bonds.",
    .needs = NEEDS_PARTICLES,
    .grows = true,
    .takes_stage = true,
    .read = read_keys,
    .open = write_heading,
    .write = write_contacts,
    .end_stage = carom_output_end_own_stage,
    .seconds = seconds};
