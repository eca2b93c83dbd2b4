#include "io/hdf5.h"

#include "io/records.h"

#include <errno.h>
#include <hdf5.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CHUNK = 1 << 18 };
static const char FORMAT_ITEM[] = "carom_checkpoint_format";

typedef struct {
    carom_archive archive;
    hid_t file;
    size_t rows_before; /* in a table that grows */
    int cause;          /* the errno of a failed write */
    H5E_auto2_t callers_printer;
    void *callers_context;
} hdf5_archive;

/* Not every build of the library can be used by two threads. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

static hid_t type_of(carom_item_type type) {
    const hid_t types[] = {H5T_NATIVE_UINT8,  H5T_NATIVE_INT32, H5T_NATIVE_UINT32, H5T_NATIVE_INT64,
                           H5T_NATIVE_UINT64, H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
    return types[type];
}

static hid_t create_dataset(hid_t file, const char *name, hid_t type, hsize_t length, bool grows) {
    enum { SHORTEST_GROWING = 1 << 10, LONGEST_GROWING = 1 << 13 };
    const hsize_t unlimited = H5S_UNLIMITED;
    const hsize_t chunk = !grows                     ? (length < CHUNK ? length : CHUNK)
                          : length < LONGEST_GROWING ? SHORTEST_GROWING
                                                     : LONGEST_GROWING;
    const hid_t space = H5Screate_simple(1, &length, grows ? &unlimited : NULL),
                properties = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_obj_track_times(properties, false);
    if (length > 0) H5Pset_chunk(properties, 1, &chunk);
    /* A checksum would spoil the earlier rows of a chunk whose rewriting is cut short. */
    if (length > 0 && !grows) H5Pset_fletcher32(properties);
    const hid_t dataset = H5Dcreate2(file, name, type, space, H5P_DEFAULT, properties, H5P_DEFAULT);
    H5Pclose(properties);
    H5Sclose(space);
    return dataset;
}

/* Negative unless the dataset is flat. */
static hssize_t length_of_dataset(hid_t dataset) {
    const hid_t space = H5Dget_space(dataset);
    const hssize_t length = H5Sget_simple_extent_ndims(space) == 1 ? H5Sget_simple_extent_npoints(space) : -1;
    H5Sclose(space);
    return length;
}

static bool transfer(hid_t dataset, hid_t type, bool reads, hsize_t first, hsize_t count, void *values) {
    if (count == 0) return true;
    const hid_t in_file = H5Dget_space(dataset), in_memory = H5Screate_simple(1, &count, NULL);
    const bool is_done = H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &first, NULL, &count, NULL) >= 0 &&
                         (reads ? H5Dread(dataset, type, in_memory, in_file, H5P_DEFAULT, values)
                                : H5Dwrite(dataset, type, in_memory, in_file, H5P_DEFAULT, values)) >= 0;
    H5Sclose(in_file);
    H5Sclose(in_memory);
    return is_done;
}

static void move(carom_archive *a, const char *name, carom_item_type type, size_t length, size_t first, size_t count,
                 void *values) {
    hdf5_archive *own = (hdf5_archive *)a;
    errno = 0;
    const hid_t dataset = a->is_loading || first > 0 ? H5Dopen2(own->file, name, H5P_DEFAULT)
                                                     : create_dataset(own->file, name, type_of(type), length, false);
    bool is_done = dataset >= 0 && length_of_dataset(dataset) == (hssize_t)length &&
                   transfer(dataset, type_of(type), a->is_loading, first, count, values);
    if (dataset >= 0) is_done &= H5Dclose(dataset) >= 0;
    if (!is_done && !a->is_loading) own->cause = errno ? errno : EIO;
    carom_archive_expect(a, is_done, name);
}

static size_t length_of(carom_archive *a, const char *name) {
    const hid_t dataset = H5Dopen2(((hdf5_archive *)a)->file, name, H5P_DEFAULT);
    const hssize_t length = dataset >= 0 ? length_of_dataset(dataset) : -1;
    /* A length that the file does not back with data must not be believed. */
    const bool is_sound = length >= 0 && H5Dget_storage_size(dataset) >= (hsize_t)length;
    if (dataset >= 0) H5Dclose(dataset);
    return carom_archive_expect(a, is_sound, name) ? (size_t)length : 0;
}

static bool has(carom_archive *a, const char *name) {
    return H5Lexists(((hdf5_archive *)a)->file, name, H5P_DEFAULT) > 0;
}

/* A table has the library's earliest format, in which a file that was never closed can still be opened. */
typedef enum { TO_LOAD, TO_SAVE, TO_BEGIN_TABLE, TO_EXTEND_TABLE, TO_READ_ARRAY } file_use;

static void open_archive(hdf5_archive *a, const char *path, file_use use) {
    const bool is_loading = use == TO_LOAD || use == TO_READ_ARRAY;
    pthread_mutex_lock(&library_lock);
    *a = (hdf5_archive){.archive = {.is_loading = is_loading, .move = move, .length_of = length_of, .has = has}};
    /* After a failed write, the library's own clean-up at exit would crash. */
    H5dont_atexit();
    H5Eget_auto2(H5E_DEFAULT, &a->callers_printer, &a->callers_context);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    /* From this version on, the file's own structure has checksums too. */
    if (use == TO_SAVE || use == TO_LOAD) H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 11, 0))
    H5Pset_file_locking(access, false, true);
#endif
    errno = 0;
    a->file = is_loading || use == TO_EXTEND_TABLE ? H5Fopen(path, is_loading ? H5F_ACC_RDONLY : H5F_ACC_RDWR, access)
                                                   : H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    if (a->file < 0) a->cause = errno ? errno : EIO;
    H5Pclose(access);
    carom_archive_expect(&a->archive, a->file >= 0, "beginning or length");
}

static void close_archive(hdf5_archive *a) {
    errno = 0;
    if (a->file >= 0 && H5Fclose(a->file) < 0 && !a->cause) a->cause = errno ? errno : EIO;
    H5Eset_auto2(H5E_DEFAULT, a->callers_printer, a->callers_context);
    pthread_mutex_unlock(&library_lock);
}

carom_status carom_hdf5_save(const char *path, const char *earlier, carom_archivist save, void *context,
                             carom_error *err) {
    char partial[PATH_MAX + 8];
    snprintf(partial, sizeof partial, "%s" PARTIAL_ENDING, path);
    hdf5_archive a;
    int32_t format = CHECKPOINT_FORMAT;
    open_archive(&a, partial, TO_SAVE);
    ARCHIVE(&a.archive, FORMAT_ITEM, format);
    save(&a.archive, context);
    close_archive(&a);
    if (!a.cause && a.archive.status == CAROM_OK) {
        const bool is_placed = carom_path_sync(partial) &&
                               (!earlier || rename(path, earlier) == 0 || errno == ENOENT) &&
                               rename(partial, path) == 0 && carom_path_sync_folder(path);
        if (is_placed) return CAROM_OK;
        a.cause = errno;
    }
    unlink(partial);
    if (!a.cause) return carom_archive_status(&a.archive, err);
    return carom_fail(err, CAROM_RUN_FAILED,
                      "cannot write %s: %s; make room, and go on from the last checkpoint with --resume", path,
                      strerror(a.cause));
}

static bool is_whole(hid_t file, const char *name, void *buffer) {
    const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT), type = dataset >= 0 ? H5Dget_type(dataset) : -1;
    const hssize_t length = type >= 0 && H5Tget_size(type) <= sizeof(double) ? length_of_dataset(dataset) : -1;
    bool holds = length >= 0 && H5Dget_storage_size(dataset) >= (hsize_t)length;
    for (hssize_t first = 0; first < length && holds; first += CHUNK)
        holds = transfer(dataset, type, true, (hsize_t)first,
                         (hsize_t)(length - first < CHUNK ? length - first : CHUNK), buffer);
    if (type >= 0) H5Tclose(type);
    if (dataset >= 0) H5Dclose(dataset);
    return holds;
}

carom_status carom_hdf5_verify(const char *path, carom_error *err) {
    void *buffer = malloc(CHUNK * sizeof(double));
    if (!buffer) return carom_out_of_memory(err);
    hdf5_archive a;
    H5G_info_t group = {0};
    open_archive(&a, path, TO_LOAD);
    if (a.file >= 0) carom_archive_expect(&a.archive, H5Gget_info(a.file, &group) >= 0, "list of contents");
    for (hsize_t k = 0; k < group.nlinks && a.archive.status == CAROM_OK; k++) {
        char name[128] = "list of contents";
        const bool is_named =
            H5Lget_name_by_idx(a.file, ".", H5_INDEX_NAME, H5_ITER_NATIVE, k, name, sizeof name, H5P_DEFAULT) > 0;
        carom_archive_expect(&a.archive, is_named && is_whole(a.file, name, buffer), name);
    }
    close_archive(&a);
    free(buffer);
    return a.archive.status == CAROM_OK
               ? CAROM_OK
               : carom_fail(err, CAROM_BAD_INPUT, "%s is damaged: %.200s", path, a.archive.error.message);
}

carom_status carom_hdf5_load(const char *path, carom_archivist load, void *context, carom_error *err) {
    hdf5_archive a;
    int32_t format = 0;
    open_archive(&a, path, TO_LOAD);
    ARCHIVE(&a.archive, FORMAT_ITEM, format);
    if (format >= 1 && format <= CHECKPOINT_FORMAT) load(&a.archive, context);
    close_archive(&a);
    if (format < 1)
        return carom_fail(err, CAROM_BAD_INPUT, "%s is damaged, or is no checkpoint of Carom's; give one that is whole",
                          path);
    if (format > CHECKPOINT_FORMAT)
        return carom_fail(err, CAROM_BAD_INPUT, "%s is of format %d, and this Carom reads up to %d; upgrade it", path,
                          format, CHECKPOINT_FORMAT);
    const carom_status status = carom_archive_status(&a.archive, err);
    if (status != CAROM_OK) carom_error_prefix(err, "cannot use %s: ", path);
    return status;
}

static void append(carom_archive *a, const char *name, carom_item_type type, size_t length, size_t first, size_t count,
                   void *values) {
    hdf5_archive *own = (hdf5_archive *)a;
    const hsize_t rows = own->rows_before + length;
    errno = 0;
    const hid_t dataset = own->rows_before + first > 0 ? H5Dopen2(own->file, name, H5P_DEFAULT)
                                                       : create_dataset(own->file, name, type_of(type), rows, true);
    bool is_done = dataset >= 0 && H5Dset_extent(dataset, &rows) >= 0 &&
                   transfer(dataset, type_of(type), false, own->rows_before + first, count, values);
    if (dataset >= 0) is_done &= H5Dclose(dataset) >= 0;
    if (!is_done) own->cause = errno ? errno : EIO;
    carom_archive_expect(a, is_done, name);
}

static carom_status close_table(hdf5_archive *a, const char *path, carom_error *err) {
    close_archive(a);
    return a->cause ? carom_file_failure(path, a->cause, err) : carom_archive_status(&a->archive, err);
}

carom_status carom_hdf5_append(const char *path, size_t rows_before, carom_archivist add, void *context,
                               carom_error *err) {
    hdf5_archive a;
    open_archive(&a, path, rows_before > 0 ? TO_EXTEND_TABLE : TO_BEGIN_TABLE);
    a.archive.move = append;
    a.rows_before = rows_before;
    add(&a.archive, context);
    return close_table(&a, path, err);
}

static bool copy_columns(hid_t from, hdf5_archive *to, size_t rows, double *buffer) {
    H5G_info_t group;
    bool holds = H5Gget_info(from, &group) >= 0;
    for (hsize_t k = 0; holds && k < group.nlinks; k++) {
        char name[256] = "";
        H5Lget_name_by_idx(from, ".", H5_INDEX_NAME, H5_ITER_NATIVE, k, name, sizeof name, H5P_DEFAULT);
        const hid_t dataset = H5Dopen2(from, name, H5P_DEFAULT);
        for (size_t first = 0; holds && first < rows && to->archive.status == CAROM_OK; first += CHUNK) {
            const size_t count = rows - first < CHUNK ? rows - first : CHUNK;
            holds = dataset >= 0 && transfer(dataset, H5T_NATIVE_DOUBLE, true, first, count, buffer);
            if (holds) append(&to->archive, name, ITEM_DOUBLE, rows, first, count, buffer);
        }
        if (dataset >= 0) H5Dclose(dataset);
    }
    return holds;
}

/* By a copy, as a kill may have left the file's account of its later rows half written. */
carom_status carom_hdf5_cut_back(const char *path, size_t rows, carom_error *err) {
    char partial[PATH_MAX + 8];
    snprintf(partial, sizeof partial, "%s" PARTIAL_ENDING, path);
    double *buffer = malloc(CHUNK * sizeof *buffer);
    if (!buffer) return carom_out_of_memory(err);
    hdf5_archive a;
    open_archive(&a, partial, TO_BEGIN_TABLE);
    const hid_t from = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    const bool is_read = from >= 0 && copy_columns(from, &a, rows, buffer);
    if (from >= 0) H5Fclose(from);
    free(buffer);
    carom_status status = close_table(&a, partial, err);
    if (status == CAROM_OK && !is_read)
        status = carom_fail(err, CAROM_BAD_INPUT,
                            "%s is missing, damaged, or shorter than it was at the checkpoint; put it back, or start "
                            "afresh with --overwrite",
                            path);
    if (status == CAROM_OK && !(carom_path_sync(partial) && rename(partial, path) == 0))
        status = carom_file_failure(path, errno, err);
    if (status != CAROM_OK) unlink(partial);
    return status;
}

static carom_status read_dataset(hid_t dataset, const char *path, carom_arena *arena, carom_tensor *tensor,
                                 carom_error *err) {
    hsize_t lengths[H5S_MAX_RANK];
    const hid_t space = H5Dget_space(dataset);
    const int axes = H5Sget_simple_extent_dims(space, lengths, NULL);
    H5Sclose(space);
    carom_tensor found = {.axes = axes < CAROM_MAX_AXES ? axes : CAROM_MAX_AXES};
    for (int k = 0; k < found.axes; k++) found.shape[k] = (int64_t)lengths[k];
    char given[SHAPE_TEXT], wanted[SHAPE_TEXT];
    if (axes != tensor->axes || memcmp(found.shape, tensor->shape, (size_t)axes * sizeof *found.shape) != 0)
        return carom_fail(err, CAROM_BAD_INPUT, "the dataset in %s has the shape %s; give one of %s", path,
                          carom_tensor_shape_text(&found, given), carom_tensor_shape_text(tensor, wanted));
    *tensor = carom_tensor_of(CAROM_FLOAT64, axes, found.shape);
    double *values;
    TRY_TAKE(arena, values, carom_tensor_count(tensor), err);
    tensor->data = values;
    if (H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT, "the dataset in %s cannot be read; save it as plain real numbers", path);
}

carom_status carom_hdf5_read_array(FILE *stream, const char *path, const char *name, carom_arena *arena,
                                   carom_tensor *tensor, carom_error *err) {
    char opened[64], first[256] = "";
    snprintf(opened, sizeof opened, "/proc/self/fd/%d", fileno(stream));
    hdf5_archive a;
    open_archive(&a, opened, TO_READ_ARRAY);
    H5G_info_t top = {0};
    if (a.file >= 0 && H5Gget_info(a.file, &top) >= 0)
        H5Lget_name_by_idx(a.file, ".", H5_INDEX_NAME, H5_ITER_INC, 0, first, sizeof first, H5P_DEFAULT);
    const hid_t dataset =
        a.file >= 0 && (name || top.nlinks == 1) ? H5Dopen2(a.file, name ? name : first, H5P_DEFAULT) : -1;
    carom_status status = CAROM_BAD_INPUT;
    if (dataset >= 0)
        status = read_dataset(dataset, path, arena, tensor, err);
    else if (a.file < 0)
        carom_error_set(err, "%s is no HDF5 file, or is damaged; save it again", path);
    else
        carom_error_set(err, "%s has no %s%.80s%s; give `dataset` the path of one. Its first item is '%s'", path,
                        name ? "dataset '" : "single dataset", name ? name : "", name ? "'" : "", first);
    if (dataset >= 0) H5Dclose(dataset);
    close_archive(&a);
    return status;
}
