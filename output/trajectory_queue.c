#include "output/trajectory_queue.h"

#include "core/task.h"
#include "io/lammps/lammps.h"
#include "io/xyz/xyz.h"
#include "model/walls/displacement.h"

#include <assert.h>
#include <stdlib.h>

enum { MOST_THREADS = 8 }; /* more would wait for the disk */

typedef struct {
    carom_capture capture;
    carom_frame_view frame_view;
    carom_format format;
    carom_output_file *file;
    size_t number;
    carom_box shown_box; /* replaces the capture's, once its positions are decoded */
    double shear_rate;
    carom_particle_values values;
} job;

struct carom_trajectory_queue {
    job jobs[2];
    int first, count; /* of the jobs that wait, or are being done */
    carom_task writer;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool is_dismissed, has_failed;
};

static bool print_data(FILE *stream, const void *frame_view) { return carom_data_write(stream, frame_view); }

static carom_status find_shear_rate(carom_state *state, double *shear_rate, carom_error *err) {
    carom_particle_view view = {0};
    if (carom_node_has_key(state->model->root, "shear_rate") || carom_node_has_key(state->model->run, "shear_rate"))
        TRY(state->particles->view(state->particle_owner, NEEDS_PLACES_ALONE, &view, err));
    *shear_rate = view.shear_rate;
    return CAROM_OK;
}

/* Points the view at the values of its frame's own particles. */
static void show_values(job *j) {
    const carom_frame *frame = j->frame_view.frame;
    assert(j->values.count == 0 || j->values.particles == frame_total(frame));
    for (int k = 0; k < j->values.count; k++)
        j->values.columns[k].values += frame->before * (size_t)j->values.columns[k].width;
    j->frame_view.measured = j->values.columns;
    j->frame_view.measured_count = j->values.count;
}

static carom_status write_frame(job *j, carom_error *err) {
    carom_records *records = &j->file->records;
    if (j->format == FORMAT_GSD) return carom_gsd_write(records, &j->file->gsd, &j->frame_view, err);
    if (j->format == FORMAT_DATA) {
        char path[PATH_MAX];
        carom_path_number(records->path, j->number, path);
        return carom_file_replace(path, print_data, &j->frame_view, err);
    }
    (j->format == FORMAT_DUMP ? carom_dump_write : carom_xyz_write)(records->stream, &j->frame_view);
    TRY(carom_ranks_agree(j->frame_view.frame->ranks, CAROM_OK, err));
    return carom_records_commit(records, err);
}

static carom_status write_capture(job *j, carom_error *err) {
    TRY(carom_capture_decode(&j->capture, j->frame_view.threads, err));
    carom_frame_add_flow(&j->capture.frame, j->shear_rate);
    j->capture.frame.box = j->shown_box;
    show_values(j);
    return write_frame(j, err);
}

/* What the other ranks do meanwhile. */
static carom_status contribute(const job *j, carom_error *err) {
    const carom_ordered_write *ordered_write = j->frame_view.ordered_write;
    if (j->format == FORMAT_GSD) return carom_gsd_contribute(&j->frame_view, err);
    if (j->format == FORMAT_DATA)
        return carom_data_write(ordered_write->stream, &j->frame_view) ? CAROM_OK : carom_out_of_memory(err);
    (j->format == FORMAT_DUMP ? carom_dump_write : carom_xyz_write)(ordered_write->stream, &j->frame_view);
    return carom_ranks_agree(ordered_write->ranks, CAROM_OK, err);
}

/* Only the thread that runs the simulation may talk to other ranks. */
static carom_status write_among_ranks(carom_state *state, job *j, carom_arena *scratch, carom_error *err) {
    carom_ordered_write ordered_write;
    TRY(carom_state_fetch(state, err));
    carom_frame shown = state->frame;
    if (j->shear_rate != 0 && shown.count > 0) {
        TRY_TAKE(scratch, shown.velocity, 3 * shown.count, err);
        memcpy(shown.velocity, state->frame.velocity, shown.count * sizeof(double[3]));
        carom_frame_add_flow(&shown, j->shear_rate);
    }
    shown.box = carom_stage_shown_box(&state->stage_time, state->now, &state->frame.box);
    j->frame_view.frame = &shown;
    j->frame_view.threads = state->device->threads;
    show_values(j);
    TRY(carom_ordered_write_open(&ordered_write, state->device->ranks, err));
    j->frame_view.ordered_write = &ordered_write;
    const carom_status status = ordered_write.stream ? contribute(j, err) : write_frame(j, err);
    j->frame_view.ordered_write = NULL;
    j->frame_view.frame = NULL;
    return carom_ordered_write_close(&ordered_write, status, err);
}

static carom_status work(void *context, carom_error *err) {
    carom_trajectory_queue *s = context;
    carom_status status = CAROM_OK;
    pthread_mutex_lock(&s->lock);
    while (!s->has_failed && (s->count > 0 || !s->is_dismissed)) {
        if (s->count == 0) {
            pthread_cond_wait(&s->changed, &s->lock);
            continue;
        }
        pthread_mutex_unlock(&s->lock);
        status = write_capture(&s->jobs[s->first], err);
        pthread_mutex_lock(&s->lock);
        s->has_failed = status != CAROM_OK;
        /* While the thread keeps up, one buffer serves, and the other is never allocated. */
        s->first = --s->count > 0 ? 1 - s->first : 0;
        pthread_cond_broadcast(&s->changed);
    }
    pthread_mutex_unlock(&s->lock);
    return status;
}

static carom_status start(carom_trajectory_queue **trajectory_queue, carom_error *err) {
    carom_trajectory_queue *s = malloc(sizeof *s);
    if (!s) return carom_out_of_memory(err);
    *s = (carom_trajectory_queue){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    const carom_status status = carom_task_start(&s->writer, work, s, "write trajectories", err);
    if (status == CAROM_OK)
        *trajectory_queue = s;
    else
        free(s);
    return status;
}

/* `vacant` gets a job that is not in use. */
static carom_status wait_for_fewer(carom_trajectory_queue *s, int count, int *vacant, carom_error *err) {
    pthread_mutex_lock(&s->lock);
    while (s->count >= count && !s->has_failed) pthread_cond_wait(&s->changed, &s->lock);
    const bool has_failed = s->has_failed;
    *vacant = (s->first + s->count) % 2;
    pthread_mutex_unlock(&s->lock);
    return has_failed ? carom_task_wait(&s->writer, err) : CAROM_OK;
}

carom_status carom_trajectory_queue_write(carom_trajectory_queue **trajectory_queue, carom_state *state,
                                          carom_format format, carom_output_file *file, carom_particle_values *values,
                                          carom_error *err) {
    double shear_rate;
    TRY(find_shear_rate(state, &shear_rate, err));
    if (state->device->ranks)
        return write_among_ranks(state,
                                 &(job){.frame_view = carom_model_frame_view(state->model, &state->frame, state->now),
                                        .format = format,
                                        .file = file,
                                        .number = file->written++,
                                        .shear_rate = shear_rate,
                                        .values = *values},
                                 &values->arena, err);
    if (!*trajectory_queue) TRY(start(trajectory_queue, err));
    carom_trajectory_queue *s = *trajectory_queue;
    int vacant;
    TRY(wait_for_fewer(s, 2, &vacant, err));
    job *j = &s->jobs[vacant];
    TRY(state->particles->capture(state->particle_owner, &j->capture, err));
    j->frame_view = carom_model_frame_view(state->model, &j->capture.frame, state->now);
    /* A run on the CPU has every core at work. */
    j->frame_view.threads = state->device->is_gpu ? (int)fmin(state->device->threads, MOST_THREADS) : 1;
    j->shown_box = carom_stage_shown_box(&state->stage_time, state->now, &j->capture.frame.box);
    j->shear_rate = shear_rate;
    carom_arena_destroy(&j->values.arena);
    j->values = *values;
    *values = (carom_particle_values){0};
    j->format = format;
    j->file = file;
    j->number = file->written++;
    pthread_mutex_lock(&s->lock);
    if (s->count++ == 0) s->first = vacant;
    pthread_cond_broadcast(&s->changed);
    pthread_mutex_unlock(&s->lock);
    return CAROM_OK;
}

carom_status carom_trajectory_queue_wait(carom_trajectory_queue *s, carom_error *err) {
    return s ? wait_for_fewer(s, 1, &(int){0}, err) : CAROM_OK;
}

void carom_trajectory_queue_destroy(carom_trajectory_queue *s) {
    if (!s) return;
    pthread_mutex_lock(&s->lock);
    s->is_dismissed = true;
    pthread_cond_broadcast(&s->changed);
    pthread_mutex_unlock(&s->lock);
    carom_task_wait(&s->writer, NULL);
    for (size_t k = 0; k < COUNT_OF(s->jobs); k++) {
        carom_capture_destroy(&s->jobs[k].capture);
        carom_arena_destroy(&s->jobs[k].values.arena);
    }
    free(s);
}
