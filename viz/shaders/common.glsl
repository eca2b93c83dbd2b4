// What every shader begins with. Lengths are in the unit space. In the view, x is right, y up and z the depth.
#ifdef WIDE_ATOMICS
#extension GL_ARB_gpu_shader_int64 : require
#extension GL_NV_shader_atomic_int64 : require
#endif

// As `shared_values` in shared_values.c.
layout(std140, binding = 0) uniform Shared {
    vec4 eye, right, up, forward;
    vec4 clip; // a point is kept where dot(clip, vec4(point, 1)) is not negative
    vec4 ink, background;
    vec2 size, middle; // of the tile that is drawn; and the picture's centre, counted from its corner
    vec2 whole;        // the picture's size
    float stroke;      // the pixels across a fine line
    float overview;    // the pixels across one of a tile that holds the whole picture
    float pitch, spread, near, far;
    float lowest, per_value; // of the palette
};
layout(binding = 0) uniform sampler2D palette;

const uint NOTHING = 0xffffffffu;
const vec3 KEY_LIGHT = normalize(vec3(-0.45, 0.65, -0.62));

vec3 turn_to_view(vec3 v) { return vec3(dot(v, right.xyz), dot(v, up.xyz), dot(v, forward.xyz)); }
vec3 to_view(vec3 point) { return turn_to_view(point - eye.xyz); }
vec3 turn_from_view(vec3 v) { return v.x * right.xyz + v.y * up.xyz + v.z * forward.xyz; }
float pixel_at(float depth) { return pitch + spread * depth; }
float clip_side(vec3 point) { return dot(clip, vec4(point, 1)); }

vec4 project(vec3 in_view) {
    float z = mix(-pixel_at(near), pixel_at(far), (in_view.z - near) / (far - near));
    return vec4((in_view.xy * 2 + (2 * middle - size) * pixel_at(in_view.z)) / size, z, pixel_at(in_view.z)) / pixel_at(1);
}

// The line of sight through a point of the picture, which goes on by 1 in depth.
vec3 ray_start(vec2 at) { return vec3((at - middle) * pitch, 0); }
vec3 ray_way(vec2 at) { return vec3((at - middle) * spread, 1); }

// What is not a number is grey.
vec3 paint(float value) {
    if (isnan(value)) return vec3(0.55);
    return textureLod(palette, vec2((clamp((value - lowest) * per_value, 0, 1) * 255 + 0.5) / 256, 0.5), 0).rgb;
}

vec2 in_picture(vec2 at) { return at - middle + whole / 2; }

// A cut through a solid is hatched, as no colour map is.
vec3 hatched(vec3 color, vec2 at) {
    vec2 place = in_picture(at);
    float from_line = abs(mod(place.x - place.y, 9 * stroke) - 4.5 * stroke) * 0.7071;
    return mix(color, ink.rgb, 0.22 * clamp(0.5 * stroke + 0.5 - from_line, 0, 1));
}

// From 0 to 1, and unlike in neighbouring pixels: Jimenez's interleaved gradient noise.
float noise_at(vec2 at) { return fract(52.9829189 * fract(dot(mod(in_picture(at), 256), vec2(0.06711056, 0.00583715)))); }

// Light adds up in the squares of the colours, near enough.
vec3 lit(vec3 color, vec3 normal, float exposure, float gloss) {
    float key = max(dot(normal, KEY_LIGHT), 0), sky = 0.5 + 0.5 * dot(normal, vec3(0, 0.6, -0.8));
    float glint = gloss * pow(max(dot(normal, normalize(KEY_LIGHT - vec3(0, 0, 1))), 0), 40);
    return sqrt((color * color * (0.14 + 0.5 * sky + 0.62 * key) + glint) * exposure);
}

#ifdef COMPUTE
// The vertices of the spheres, and after them their values and orientations. Three names share one buffer.
layout(std430, binding = 0) readonly buffer Spheres { vec4 spheres[]; };
layout(std430, binding = 0) readonly buffer Values { float values[]; };
layout(std430, binding = 0) readonly buffer Orientations { uint orientations[]; };
uniform int sphere_count;
uniform float least_radius; // in pixels
// If each is less than opaque, the spheres that cover a pixel are counted.
uniform float dot_opacity;
layout(r32ui, binding = 3) uniform uimage2D counts;

vec4 sphere_in_view(vec4 sphere) {
    vec3 center = to_view(sphere.xyz);
    return vec4(center, max(sphere.w, least_radius * pixel_at(center.z)));
}

// The depth of a sphere's near side, or a negative number. Going by the miss distance keeps the digits of small spheres.
float depth_on(vec4 sphere, vec2 at) {
    precise vec3 way = ray_way(at), offset = sphere.xyz - ray_start(at);
    precise float per_length2 = 1 / dot(way, way), closest = dot(offset, way) * per_length2;
    precise vec3 miss = offset - closest * way;
    precise float within = sphere.w * sphere.w - dot(miss, miss);
    precise float depth = closest - sqrt(max(within, 0) * per_length2);
    return within >= 0 && depth > near ? depth : -1;
}

// For each pixel, the number of the nearest sphere and the bits of its depth.
layout(std430, binding = 1) buffer Hits { uint hits[]; };
uint pixel_index(ivec2 pixel) { return uint(pixel.y * int(size.x) + pixel.x); }

// A layer is a picture with premultiplied opacity, and its depths.
layout(rgba8, binding = 0) writeonly uniform image2D layer_colors;
layout(r32f, binding = 1) writeonly uniform image2D layer_depths;
#endif
