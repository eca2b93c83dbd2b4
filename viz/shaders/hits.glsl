// Finds the nearest sphere at each pixel. A thread draws a small sphere itself, and lists the tiles of a large one for
// a second dispatch. Without 64-bit atomics all that is done twice: for the depths, and then for their owners.
const int THREADS = 64, TILE = 32, MOST_ALONE = 144;
const uint MOST_GROUPS = 32768u;
layout(local_size_x = THREADS) in;

layout(std430, binding = 2) buffer Tiles {
    uint groups[3], tile_count;
    uvec2 tiles[]; // a sphere, and a corner
};
uniform bool draws_tiles, finds_owners;

#ifdef WIDE_ATOMICS
layout(std430, binding = 1) buffer WideHits { uint64_t wide_hits[]; };
#endif

void draw(uint index, vec4 sphere, ivec2 pixel) {
    if (dot_opacity < 1 && !finds_owners && depth_on(sphere, pixel + 0.5) > 0) imageAtomicAdd(counts, pixel, 1u);
    uint at = pixel_index(pixel), held = hits[2 * at + 1];
    if (held < floatBitsToUint(max(sphere.z - 1.001 * sphere.w, 0))) return;
    float depth = depth_on(sphere, pixel + 0.5);
    uint bits = floatBitsToUint(depth);
    if (depth < 0 || bits > held) return;
#ifdef WIDE_ATOMICS
    atomicMin(wide_hits[at], packUint2x32(uvec2(index, bits)));
#else
    if (finds_owners)
        atomicMin(hits[2 * at], index);
    else
        atomicMin(hits[2 * at + 1], bits);
#endif
}

// From the picture's centre, in pixels, along one axis: between the two tangents from the eye.
vec2 extent(float x, float z, float radius) {
    const float ALL = 1e5;
    if (spread == 0) return vec2(x - radius, x + radius) / pitch;
    float tangent2 = x * x + z * z - radius * radius;
    if (tangent2 <= 0) return vec2(-ALL, ALL);
    vec2 across = x * sqrt(tangent2) + vec2(-z, z) * radius, ahead = z * sqrt(tangent2) + vec2(x, -x) * radius;
    if (ahead.x <= 0 && ahead.y <= 0) return vec2(ALL);
    return vec2(ahead.x > 0 ? across.x / ahead.x / spread : -ALL, ahead.y > 0 ? across.y / ahead.y / spread : ALL);
}

// The first pixel whose centre it may cover, and the one past the last.
ivec4 bounds(vec4 sphere) {
    vec2 x = extent(sphere.x, sphere.z, sphere.w), y = extent(sphere.y, sphere.z, sphere.w);
    return ivec4(clamp(vec4(x.x, y.x, x.y, y.y) + middle.xyxy + vec4(0.49, 0.49, 0.51, 0.51), vec4(0), size.xyxy));
}

bool list_tiles(uint index, ivec4 box) {
    ivec2 across = (box.zw - box.xy + TILE - 1) / TILE;
    if (tile_count > tiles.length()) return false;
    uint count = across.x * across.y, first = atomicAdd(tile_count, count);
    if (groups[0] < MOST_GROUPS) atomicMax(groups[0], min(first + count, MOST_GROUPS));
    for (uint k = 0; k < count && first + k < tiles.length(); k++) {
        uvec2 corner = box.xy + TILE * uvec2(k % across.x, k / across.x);
        tiles[first + k] = uvec2(index, corner.y << 16 | corner.x);
    }
    return first + count <= tiles.length();
}

void draw_sphere(uint index) {
    if (index >= sphere_count) return;
    // Engines keep their particles roughly in the order of z, and those in front had best come first.
    if (forward.z < 0) index = sphere_count - 1 - index;
    vec4 given = spheres[index], sphere = sphere_in_view(given);
    if (given.w < 0 || clip_side(given.xyz) < 0 || sphere.z + sphere.w < near) return;
    ivec4 box = bounds(sphere);
    if ((box.z - box.x) * (box.w - box.y) > MOST_ALONE && list_tiles(index, box)) return;
    for (int y = box.y; y < box.w; y++)
        for (int x = box.x; x < box.z; x++) draw(index, sphere, ivec2(x, y));
}

void draw_tile(uvec2 tile) {
    vec4 sphere = sphere_in_view(spheres[tile.x]);
    ivec2 corner = ivec2(tile.y & 0xffffu, tile.y >> 16), sides = min(bounds(sphere).zw - corner, TILE);
    for (int y = int(gl_LocalInvocationID.x) >> 3; y < sides.y; y += 8)
        for (int x = int(gl_LocalInvocationID.x) & 7; x < sides.x; x += 8) draw(tile.x, sphere, corner + ivec2(x, y));
}

void main() {
    if (!draws_tiles) {
        draw_sphere(gl_GlobalInvocationID.y * gl_NumWorkGroups.x * THREADS + gl_GlobalInvocationID.x);
        return;
    }
    for (uint k = gl_WorkGroupID.x; k < min(tile_count, tiles.length()); k += gl_NumWorkGroups.x) draw_tile(tiles[k]);
}
