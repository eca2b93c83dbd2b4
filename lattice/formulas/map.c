#include "lattice/formulas/map.h"

#include "formula/rewrite.h"
#include "formula/source.h"

#include <stdlib.h>

/* The groups of inputs. A formula is read with all its variables in the first. */
enum { OF_ITEM, OF_TIME };

static carom_term with_time_apart(carom_map *map, const carom_formula *formula) {
    if (!formula->tree) return carom_parameter(map->tree, formula->constant);
    const carom_term times[] = {carom_input(map->tree, OF_TIME, 0), carom_input(map->tree, OF_TIME, 1)};
    carom_term term;
    carom_substitute(map->tree, (const carom_slots[INPUT_GROUPS]){[OF_ITEM] = {.terms = times, .count = 2}}, 1,
                     &formula->term, &term);
    return term;
}

/* The caller frees it. NULL if memory runs out. */
static char *write_source(carom_map *map, carom_term term) {
    char *source = NULL;
    carom_source_writer writer = {.stream = open_memstream(&source, &(size_t){0}),
                                  .tree = map->tree,
                                  .inputs = {[OF_ITEM] = "in[%d]"},
                                  .is_generic = true};
    if (!writer.stream) return NULL;
    fputs("#include \"formula/runtime/functions.h\"\n", writer.stream);
    carom_source_write_function(
        &writer, "formula(MAY_BE_UNUSED const double *constants, MAY_BE_UNUSED const number *in, number *out)", 1,
        &term);
    fprintf(writer.stream, "#define INPUTS %zu\n", writer.gathered.count);
    for (size_t k = 0; k < writer.gathered.count; k++)
        map->variables[map->input_count++] = term_operation(map->tree, writer.gathered.items[k]).slot;
    map->constants = writer.constants;
    free(writer.gathered.items);
    if (fclose(writer.stream) == 0 && !map->tree->is_full) return source;
    free(source);
    return NULL;
}

carom_status carom_map_compile(carom_map *map, carom_kernels *kernels, carom_device *dev, const carom_formula *formula,
                               int rows, carom_error *err) {
    map->tree = formula->tree ? (carom_tree *)formula->tree : &map->own_tree;
    char *source = write_source(map, with_time_apart(map, formula));
    if (!source) return carom_out_of_memory(err);
    const carom_kernel_def def = {
        .path = "lattice/runtime/map.c", .example = "lattice/runtime/example_formula.h", .generated = source};
    const carom_status status = carom_kernel_provide(kernels, dev, def, &map->kernel, err);
    free(source);
    TRY(status);
    const size_t bytes = (size_t)rows * map->constants.count * sizeof(double);
    TRY(carom_array_create(dev, CAROM_DEVICE, bytes, &map->rows, err));
    return carom_array_create(dev, CAROM_PINNED, bytes, &map->host_rows, err);
}

void carom_map_set_time(carom_map *map, int row, const double times[2]) {
    double values[map->tree->terms.count + 1], *to = (double *)map->host_rows.data + (size_t)row * map->constants.count;
    carom_tree_evaluate(map->tree, map->tree->terms.count, (const double *[INPUT_GROUPS]){[OF_TIME] = times}, values);
    for (size_t k = 0; k < map->constants.count; k++) to[k] = values[map->constants.items[k]];
}

void carom_map_send_rows(carom_map *map, int first, int count) {
    const size_t start = (size_t)first * map->constants.count;
    carom_copy(map->rows.device, (double *)map->rows.data + start, (const double *)map->host_rows.data + start,
               (size_t)count * map->constants.count * sizeof(double));
}

void carom_map_queue(const carom_map *map, int row) {
    enum { FOR_A_CPU_THREAD = 8192 };
    carom_device *dev = map->rows.device;
    carom_map_job job = map->job;
    job.constants = (const double *)map->rows.data + (size_t)row * map->constants.count;
    job.each = dev->is_gpu ? 1 : FOR_A_CPU_THREAD;
    if (job.count > 0) carom_kernel_launch(dev, &map->kernel, (job.count + job.each - 1) / job.each, &job);
}

void carom_map_destroy(carom_map *map) {
    carom_tree_destroy(&map->own_tree);
    free(map->constants.items);
    carom_array *const arrays[] = {&map->rows, &map->host_rows, &map->points, &map->targets};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
}
