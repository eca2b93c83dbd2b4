#include "io/tiff.h"

#include "io/image.h"
#include "io/npy.h"

#include <stdlib.h>
#include <string.h>
#include <tiffio.h>
#include <unistd.h>

/* What all pages must share. */
typedef struct {
    uint32_t width, height;
    uint16_t bits, format, samples;
} page_layout;

typedef struct {
    TIFF *tiff;
    const char *path;
    page_layout layout; /* of the first page */
    carom_arena *arena;
    carom_tensor *stack;
} stack_reader;

static carom_status refuse_damage(const char *path, carom_error *err) {
    return carom_fail(err, CAROM_BAD_INPUT, "%s is a TIFF file that is cut off or damaged; copy or save it again",
                      path);
}

static page_layout layout_of(TIFF *tiff) {
    page_layout layout = {0};
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &layout.width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &layout.height);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &layout.bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &layout.format);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &layout.samples);
    return layout;
}

static bool is_thumbnail(TIFF *tiff) {
    uint32_t type = 0;
    TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &type);
    return type & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
}

/* Numbers of under 8 bits get a byte each. */
static carom_status find_type(const stack_reader *r, carom_number_type *type, carom_error *err) {
    const page_layout *l = &r->layout;
    const int kind = l->format == SAMPLEFORMAT_INT ? 'i' : l->format == SAMPLEFORMAT_IEEEFP ? 'f' : 'u';
    char reason[1024];
    *type = CAROM_UINT8;
    if (l->samples > 1 ? TIFFRGBAImageOK(r->tiff, reason) : l->bits > 0 && l->bits < 8 && 8 % l->bits == 0)
        return CAROM_OK;
    if (l->samples == 1 && l->format <= SAMPLEFORMAT_VOID && l->bits % 8 == 0 &&
        carom_npy_find_type(kind, l->bits / 8U, type))
        return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT,
                      "%s has %d number%s of %d bits for each pixel, of a kind that is not read; save it in grey, as "
                      "integers of 8 or 16 bits or floats of 32",
                      r->path, l->samples, l->samples > 1 ? "s" : "", l->bits);
}

/* What follows a name in the description that ImageJ and OME give the first page, or 1. */
static long described(TIFF *tiff, const char *name) {
    const char *description = "";
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description);
    const char *at = strstr(description, name);
    return at ? strtol(at + strlen(name), NULL, 10) : 1;
}

/* The pages of such a file would be taken for layers along z. */
static carom_status refuse_hyperstack(const stack_reader *r, carom_error *err) {
    TIFF *tiff = r->tiff;
    const bool has_channels = described(tiff, "\nchannels=") > 1 || described(tiff, " SizeC=\"") > r->layout.samples;
    const int series = has_channels + (described(tiff, "\nslices=") > 1 || described(tiff, " SizeZ=\"") > 1) +
                       (described(tiff, "\nframes=") > 1 || described(tiff, " SizeT=\"") > 1);
    /* Unless it is told the axes, tifffile calls the layers of a plain stack channels. */
    if (series <= 1) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT,
                      "%s is a hyperstack, with several channels or times; save one channel at one time, as ImageJ's "
                      "Duplicate can",
                      r->path);
}

static carom_status check_page(const stack_reader *r, int64_t page, carom_error *err) {
    const page_layout own = layout_of(r->tiff), *first = &r->layout;
    if (own.width != first->width || own.height != first->height || own.bits != first->bits ||
        own.format != first->format || own.samples != first->samples)
        return carom_fail(err, CAROM_BAD_INPUT,
                          "page %lld of %s differs from the first in its size or its kind of pixel; save a stack whose "
                          "pages are all alike",
                          (long long)page + 1, r->path);
    uint16_t compression;
    uint32_t depth;
    TIFFGetFieldDefaulted(r->tiff, TIFFTAG_COMPRESSION, &compression);
    TIFFGetFieldDefaulted(r->tiff, TIFFTAG_IMAGEDEPTH, &depth);
    if (!TIFFIsCODECConfigured(compression))
        return carom_fail(err, CAROM_BAD_INPUT,
                          "%s has compression %d, which libtiff cannot undo here; save it with none, LZW or Deflate",
                          r->path, compression);
    if (depth > 1)
        return carom_fail(err, CAROM_BAD_INPUT, "%s has a whole volume in one page; save it with a page for each layer",
                          r->path);
    return CAROM_OK;
}

/* Leaves the first page open. */
static carom_status count_pages(const stack_reader *r, int64_t *pages, carom_error *err) {
    for (*pages = 1; !TIFFLastDirectory(r->tiff);) {
        if (!TIFFReadDirectory(r->tiff)) return refuse_damage(r->path, err);
        if (!is_thumbnail(r->tiff)) TRY(check_page(r, (*pages)++, err));
    }
    return TIFFSetDirectory(r->tiff, 0) ? check_page(r, 0, err) : refuse_damage(r->path, err);
}

/* The first number is in the highest bits of its byte. */
static void copy_row(const uint8_t *from, size_t count, unsigned bits, uint8_t *to) {
    if (bits >= 8) memcpy(to, from, count * bits / 8);
    for (size_t k = 0; bits < 8 && k < count; k++)
        to[k] = (uint8_t)((unsigned)from[k * bits / 8] >> (8 - bits - k * bits % 8) & ((1U << bits) - 1));
}

/* A strip is a tile that is as wide as the page, and that is not padded at the page's end. */
static bool read_tiles(const stack_reader *r, uint8_t *buffer, uint8_t *page) {
    const page_layout *l = &r->layout;
    const bool is_tiled = TIFFIsTiled(r->tiff);
    uint32_t across = l->width, down = l->height;
    if (is_tiled) TIFFGetField(r->tiff, TIFFTAG_TILEWIDTH, &across);
    TIFFGetField(r->tiff, is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, &down);
    const size_t bytes = carom_number_formats[r->stack->type].bytes, row_bytes = ((size_t)across * l->bits + 7) / 8;
    uint32_t index = 0;
    for (size_t y = 0; y < l->height; y += down)
        for (size_t x = 0; x < l->width; x += across, index++) {
            const size_t rows = l->height - y < down ? l->height - y : down;
            const size_t columns = l->width - x < across ? l->width - x : across;
            const tmsize_t found = is_tiled ? TIFFReadEncodedTile(r->tiff, index, buffer, -1)
                                            : TIFFReadEncodedStrip(r->tiff, index, buffer, -1);
            if (found < (tmsize_t)(rows * row_bytes)) return false;
            for (size_t row = 0; row < rows; row++)
                copy_row(buffer + row * row_bytes, columns, l->bits, page + ((y + row) * l->width + x) * bytes);
        }
    return true;
}

/* With the weights of Rec. 709, over white. libtiff has multiplied the colours by their alpha. */
static bool read_colours(const stack_reader *r, uint32_t *buffer, uint8_t *page) {
    uint16_t as_stored;
    TIFFGetFieldDefaulted(r->tiff, TIFFTAG_ORIENTATION, &as_stored);
    if (!TIFFReadRGBAImageOriented(r->tiff, r->layout.width, r->layout.height, buffer, as_stored, true)) return false;
    for (size_t k = 0; k < (size_t)r->stack->strides[0]; k++) {
        const uint32_t pixel = buffer[k];
        const double brightness = 0.2126 * TIFFGetR(pixel) + 0.7152 * TIFFGetG(pixel) + 0.0722 * TIFFGetB(pixel);
        page[k] = (uint8_t)lrint(fmin(255, brightness + 255 - TIFFGetA(pixel)));
    }
    return true;
}

static carom_status read_page(const stack_reader *r, int64_t index, carom_error *err) {
    const size_t pixels = (size_t)r->stack->strides[0];
    uint8_t *page = (uint8_t *)r->stack->data + (size_t)index * pixels * carom_number_formats[r->stack->type].bytes;
    const bool has_colours = r->layout.samples > 1;
    const size_t room = has_colours            ? pixels * sizeof(uint32_t)
                        : TIFFIsTiled(r->tiff) ? (size_t)TIFFTileSize(r->tiff)
                                               : (size_t)TIFFStripSize(r->tiff);
    if (room == 0) return refuse_damage(r->path, err);
    void *buffer = malloc(room);
    if (!buffer) return carom_out_of_memory(err);
    const bool is_read = has_colours ? read_colours(r, buffer, page) : read_tiles(r, buffer, page);
    free(buffer);
    return is_read ? CAROM_OK : refuse_damage(r->path, err);
}

static carom_status read_pages(const stack_reader *r, carom_error *err) {
    for (int64_t page = 0; page < r->stack->shape[0]; page++) {
        while (page > 0 && TIFFReadDirectory(r->tiff) && is_thumbnail(r->tiff)) continue;
        TRY(check_page(r, page, err));
        TRY(read_page(r, page, err));
    }
    return CAROM_OK;
}

/* ImageJ lists only the first page of a stack of over 4 GB. The others follow its pixels. */
static carom_status read_unlisted_pages(const stack_reader *r, FILE *stream, carom_error *err) {
    uint16_t compression;
    TIFFGetFieldDefaulted(r->tiff, TIFFTAG_COMPRESSION, &compression);
    const size_t count = carom_tensor_count(r->stack);
    if (compression != COMPRESSION_NONE || r->layout.samples > 1 || r->layout.bits < 8 ||
        fseeko(stream, (off_t)TIFFGetStrileOffset(r->tiff, 0), SEEK_SET) != 0 ||
        fread(r->stack->data, r->layout.bits / 8U, count, stream) != count)
        return refuse_damage(r->path, err);
    if (TIFFIsByteSwapped(r->tiff)) carom_image_swap_bytes(r->stack);
    return CAROM_OK;
}

static carom_status read_stack(stack_reader *r, FILE *stream, carom_error *err) {
    r->layout = layout_of(r->tiff);
    carom_number_type type;
    int64_t pages;
    TRY(count_pages(r, &pages, err));
    TRY(find_type(r, &type, err));
    TRY(refuse_hyperstack(r, err));
    const int64_t promised = described(r->tiff, "\nimages=");
    if (pages > 1 && promised > pages) return refuse_damage(r->path, err);
    *r->stack = (carom_tensor){
        .type = type, .axes = 3, .shape = {promised > pages ? promised : pages, r->layout.height, r->layout.width}};
    TRY(carom_image_allocate(r->path, r->arena, r->stack, err));
    TRY(promised > pages ? read_unlisted_pages(r, stream, err) : read_pages(r, err));
    if (r->stack->shape[0] > 1) return CAROM_OK;
    void *data = r->stack->data;
    *r->stack = carom_tensor_of(type, 2, r->stack->shape + 1);
    r->stack->data = data;
    return CAROM_OK;
}

carom_status carom_tiff_read(FILE *stream, const char *path, carom_arena *arena, carom_tensor *tensor,
                             carom_error *err) {
    /* Its handlers print. Only from version 4.5 on can one file have its own. */
    const TIFFErrorHandler on_error = TIFFSetErrorHandler(NULL), on_warning = TIFFSetWarningHandler(NULL);
    const int descriptor = fileno(stream);
    /* A file that is mapped, and then shortened by another program, would end the process. */
    stack_reader r = {.tiff = lseek(descriptor, 0, SEEK_SET) == 0 ? TIFFFdOpen(descriptor, path, "rm") : NULL,
                      .path = path,
                      .arena = arena,
                      .stack = tensor};
    const carom_status status = r.tiff ? read_stack(&r, stream, err) : refuse_damage(path, err);
    if (r.tiff) TIFFCleanup(r.tiff); /* which leaves the descriptor open */
    TIFFSetErrorHandler(on_error);
    TIFFSetWarningHandler(on_warning);
    return status;
}
