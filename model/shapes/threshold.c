#include "model/shapes/threshold.h"

#include "geometry/mask/mask.h"
#include "model/yaml/arrays.h"

#include <stdlib.h>

enum { LEVELS = 1 << 16 };

typedef enum { UNTRIED, EMPTY, SOLID, UNDEFINED } verdict;

typedef struct {
    carom_formula formula; /* or, if it is constant, the value that is solid */
    const carom_tensor *image;
    /* The verdicts so far: on each level of an image of one or two bytes, or else on the last value. */
    uint8_t *of_level;
    double last_value;
    verdict of_last_value;
    double least, most; /* of the values that have been tried */
    size_t solids;
} threshold;

static verdict try_value(threshold *t, double value) {
    t->least = smaller(t->least, value);
    t->most = larger(t->most, value);
    const double result = t->formula.tree ? carom_formula_evaluate(&t->formula, &value) : value == t->formula.constant;
    return !isfinite(value) || isnan(result) ? UNDEFINED : result != 0 ? SOLID : EMPTY;
}

static verdict judge(threshold *t, double value) {
    if (t->of_level) {
        uint8_t *known = &t->of_level[(uint16_t)(int)value];
        if (*known == UNTRIED) *known = (uint8_t)try_value(t, value);
        return (verdict)*known;
    }
    if (t->of_last_value == UNTRIED || value != t->last_value) t->of_last_value = try_value(t, value);
    t->last_value = value;
    return t->of_last_value;
}

/* Returns false at a value without a verdict, which is then the last. */
static bool fill_row(threshold *t, const carom_mask *mask, int y, int z) {
    const carom_tensor image = *t->image;
    const int64_t *strides = image.strides + image.axes - 2;
    const int64_t first = y * strides[0] + z * image.strides[0];
    uint64_t *row = mask_row(mask, y, z);
    for (int x = 0; x < mask->size[0]; x++) {
        const double value = tensor_load(&image, first + x * strides[1]);
        const verdict found = judge(t, value);
        if (found == UNDEFINED) {
            t->last_value = value;
            return false;
        }
        row[x / VOXELS_IN_WORD] |= (uint64_t)(found == SOLID) << x % VOXELS_IN_WORD;
    }
    for (size_t k = 0; k < mask->words_in_row; k++) t->solids += (size_t)__builtin_popcountll(row[k]);
    return true;
}

static carom_status fill(threshold *t, const carom_node *solid, const char *name, const carom_mask *mask,
                         carom_error *err) {
    for (int z = 0; z < mask->size[2]; z++)
        for (int y = 0; y < mask->size[1]; y++) {
            if (fill_row(t, mask, y, z)) continue;
            return isfinite(t->last_value)
                       ? node_fail(err, solid,
                                   "'solid' is not a number where %s holds %g; give a comparison, such as "
                                   "\"value > 128\"",
                                   name, t->last_value)
                       : node_fail(err, solid, "%s holds %g, which is neither solid nor empty; keep its numbers finite",
                                   name, t->last_value);
        }
    if (t->solids > 0 && t->solids < carom_tensor_count(t->image)) return CAROM_OK;
    const char *selected = t->solids > 0 ? "every" : "no";
    if (t->least == t->most)
        return node_fail(err, solid,
                         "'solid' selects %s voxel of %s, whose values are all %.9g; give an image that "
                         "has both solid and empty voxels",
                         selected, name, t->least);
    return node_fail(err, solid,
                     "'solid' selects %s voxel of %s, whose values run from %.9g to %.9g; give the value of the solid, "
                     "or a formula such as \"value > %.9g\"",
                     selected, name, t->least, t->most, (t->least + t->most) / 2);
}

carom_status carom_model_threshold(carom_reader *reader, const carom_node *solid, const carom_tensor *image,
                                   const char *name, carom_mask *mask, carom_error *err) {
    static const char *const VARIABLES[] = {"value", NULL};
    threshold t = {.image = image, .least = HUGE_VAL, .most = -HUGE_VAL};
    if (!carom_node_is_bit(solid, &t.formula.constant))
        TRY(carom_formula_compile(&reader->scope, solid, VARIABLES, &t.formula, err));
    /* A value such as 0.1 is meant as the image holds it. */
    if (image->type == CAROM_FLOAT32 && fabs(t.formula.constant) <= (double)FLT_MAX)
        t.formula.constant = (double)(float)t.formula.constant;
    for (int k = 0; k < 3; k++) mask->size[k] = k < image->axes ? (int)image->shape[image->axes - 1 - k] : 1;
    TRY(carom_mask_allocate(mask, err));
    if (carom_number_formats[image->type].bytes <= 2) {
        t.of_level = calloc(LEVELS, 1);
        if (!t.of_level) return carom_out_of_memory(err);
    }
    const carom_status status = fill(&t, solid, name, mask, err);
    free(t.of_level);
    return status;
}
