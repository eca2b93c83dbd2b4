/* Voxels merged into blocks: runs along x, then equal runs along y, and then equal rectangles along z. The faces that
 * look one way merge by the same rule, as no two of them follow each other in that direction. */
#include "geometry/mask/mask.h"

enum { MAX_BLOCKS = 5000000, MAX_TRIANGLES = 20000000 };

typedef struct {
    const carom_mask *mask;
    bool of_solid;
    int outward[3]; /* unless this is 0: only the voxels whose neighbour that way is empty */
} selection;

typedef struct {
    int low[3], end[3];
} block;

/* Returns false to stop. */
typedef bool (*block_visitor)(const selection *s, block found, void *context);

static bool has_word(const carom_mask *mask, int word, int y, int z) {
    return word >= 0 && (size_t)word < mask->words_in_row && y >= 0 && y < mask->size[1] && z >= 0 && z < mask->size[2];
}

static uint64_t solid_word(const carom_mask *mask, int word, int y, int z) {
    return has_word(mask, word, y, z) ? mask_row(mask, y, z)[word] : 0;
}

/* It may select voxels past the end of the row. */
static uint64_t selected_word(const selection *s, int word, int y, int z) {
    const carom_mask *mask = s->mask;
    if (!has_word(mask, word, y, z)) return 0;
    const uint64_t own = mask_row(mask, y, z)[word];
    if (!s->of_solid) return ~own;
    if (s->outward[0] == 0 && s->outward[1] == 0 && s->outward[2] == 0) return own;
    const uint64_t beside = solid_word(mask, word + s->outward[0], y + s->outward[1], z + s->outward[2]);
    if (s->outward[0] > 0) return own & ~(own >> 1 | beside << (VOXELS_IN_WORD - 1));
    if (s->outward[0] < 0) return own & ~(own << 1 | beside >> (VOXELS_IN_WORD - 1));
    return own & ~beside;
}

static bool is_selected(const selection *s, int x, int y, int z) {
    return x >= 0 && selected_word(s, x / VOXELS_IN_WORD, y, z) >> x % VOXELS_IN_WORD & 1;
}

/* The first voxel of a row, from x on, that is selected or is not, as `wanted` says; or else the row's end. */
static int next_along_row(const selection *s, bool wanted, int x, int y, int z) {
    const int end = s->mask->size[0];
    for (; x < end; x += VOXELS_IN_WORD - x % VOXELS_IN_WORD) {
        const uint64_t word = selected_word(s, x / VOXELS_IN_WORD, y, z);
        const uint64_t ahead = (wanted ? word : ~word) >> x % VOXELS_IN_WORD;
        if (ahead) return x + __builtin_ctzll(ahead) < end ? x + __builtin_ctzll(ahead) : end;
    }
    return end;
}

/* Whether a row has a run with just the block's two ends. */
static bool has_run(const selection *s, const block *b, int y, int z) {
    return next_along_row(s, false, b->low[0], y, z) == b->end[0] && !is_selected(s, b->low[0] - 1, y, z);
}

/* The same for a layer, and the block's rectangle. */
static bool has_rectangle(const selection *s, const block *b, int z) {
    for (int y = b->low[1]; y < b->end[1]; y++)
        if (!has_run(s, b, y, z)) return false;
    return !has_run(s, b, b->low[1] - 1, z) && !has_run(s, b, b->end[1], z);
}

static bool merge_from_row(const selection *s, int y, int z, block_visitor visit, void *context) {
    for (int x = 0; (x = next_along_row(s, true, x, y, z)) < s->mask->size[0];) {
        block b = {.low = {x, y, z}, .end = {next_along_row(s, false, x, y, z), y + 1, z + 1}};
        x = b.end[0];
        if (has_run(s, &b, y - 1, z)) continue;
        while (has_run(s, &b, b.end[1], z)) b.end[1]++;
        if (has_rectangle(s, &b, z - 1)) continue;
        while (has_rectangle(s, &b, b.end[2])) b.end[2]++;
        if (!visit(s, b, context)) return false;
    }
    return true;
}

/* Returns false if it was stopped. */
static bool merge(const selection *s, block_visitor visit, void *context) {
    for (int z = 0; z < s->mask->size[2]; z++)
        for (int y = 0; y < s->mask->size[1]; y++)
            if (!merge_from_row(s, y, z, visit, context)) return false;
    return true;
}

typedef struct {
    carom_rectangle_visitor visit;
    void *context;
    int axis;
} face_visitor;

static bool visit_face(const selection *s, block b, void *context) {
    const face_visitor *v = context;
    const int sense = s->outward[v->axis], first = (v->axis + 1) % 3, second = (v->axis + 2) % 3;
    double middle[3], half[3], sides[2][3] = {{0}};
    for (int k = 0; k < 3; k++) {
        const double low = mask_plane(s->mask, k, b.low[k]), high = mask_plane(s->mask, k, b.end[k]);
        middle[k] = k != v->axis ? (low + high) / 2 : sense > 0 ? high : low;
        half[k] = (high - low) / 2;
    }
    sides[0][first] = sense * half[first];
    sides[1][second] = half[second];
    v->visit(v->context, dvec_from(middle), dvec_from(sides[0]), dvec_from(sides[1]));
    return true;
}

void carom_mask_visit_surface(const carom_mask *mask, int axes, carom_rectangle_visitor visit, void *context) {
    for (int face = 0; face < 2 * axes; face++) {
        selection s = {.mask = mask, .of_solid = true};
        s.outward[face / 2] = face % 2 ? 1 : -1;
        merge(&s, visit_face, &(face_visitor){.visit = visit, .context = context, .axis = face / 2});
    }
}

typedef struct {
    DYNARRAY(carom_triangle) triangles;
    bool has_failed;
} mesher;

static void add_triangle(void *context, carom_corner a, carom_corner b, carom_corner c) {
    mesher *m = context;
    carom_triangle triangle;
    dvec_store(a.at, triangle.corners[0]);
    dvec_store(b.at, triangle.corners[1]);
    dvec_store(c.at, triangle.corners[2]);
    m->has_failed = m->has_failed || m->triangles.count == MAX_TRIANGLES || !APPEND(m->triangles, triangle);
}

static void tessellate_rectangle(void *tessellator, dvec middle, dvec half_first, dvec half_second) {
    carom_tessellate_parallelogram(tessellator, middle, half_first, half_second);
}

void carom_mask_tessellate(const carom_mask *mask, carom_tessellator *t) {
    carom_mask_visit_surface(mask, 3, tessellate_rectangle, t);
}

carom_status carom_mask_mesh(const carom_mask *mask, carom_mesh *mesh, carom_error *err) {
    mesher m = {0};
    carom_mask_tessellate(mask, &(carom_tessellator){.add = add_triangle, .context = &m});
    *mesh = (carom_mesh){.triangles = m.triangles.items, .count = (int)m.triangles.count, .is_oriented = true};
    for (int k = 0; k < 3; k++) {
        mesh->low[k] = mask_plane(mask, k, 0);
        mesh->high[k] = -mesh->low[k];
    }
    if (!m.has_failed) return CAROM_OK;
    if (mesh->count < MAX_TRIANGLES) return carom_out_of_memory(err);
    return carom_fail(err, CAROM_BAD_INPUT, "the surface of an image has over %d triangles; crop or coarsen the image",
                      MAX_TRIANGLES);
}

static bool add_block(const selection *s, block b, void *context) {
    carom_pieces *blocks = context;
    carom_piece piece;
    for (int side = 0; side < 2; side++) {
        const int *at = side ? b.end : b.low;
        piece.x[side] = mask_plane(s->mask, 0, at[0]);
        piece.y[side][0] = piece.y[side][1] = mask_plane(s->mask, 1, at[1]);
        piece.z[side] = mask_plane(s->mask, 2, at[2]);
    }
    return blocks->count < MAX_BLOCKS && APPEND(*blocks, piece);
}

carom_status carom_mask_blocks(const carom_mask *mask, bool of_solid, carom_pieces *blocks, carom_error *err) {
    if (merge(&(selection){.mask = mask, .of_solid = of_solid}, add_block, blocks)) return CAROM_OK;
    if (blocks->count < MAX_BLOCKS) return carom_out_of_memory(err);
    return carom_fail(err, CAROM_BAD_INPUT,
                      "for particles, the voxels merge into over %d blocks; crop or coarsen the image", MAX_BLOCKS);
}
