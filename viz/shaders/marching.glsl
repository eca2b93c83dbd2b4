// What the shaders that read a volume of cells, or the depths of what is drawn, begin with.
layout(binding = 3) uniform sampler3D volume;
uniform vec3 volume_low, volume_size;
uniform float texel;

vec2 sampled(vec3 point) { return textureLod(volume, (point - volume_low) / volume_size, 0).xy; }
// There is none deep in a solid, or beside LEAST_TEXEL.
bool is_value(float value) { return !isnan(value) && value > -1e22; }

#ifdef COMPUTE
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 2) uniform sampler2DMS drawn_depths;
uniform vec3 box_low, box_high;

float depth_drawn(ivec2 pixel, int sample_number) {
    float z = 2 * texelFetch(drawn_depths, pixel, sample_number).x - 1;
    float slope = (pixel_at(near) + pixel_at(far)) / (far - near);
    return (z * pitch + pixel_at(near) + slope * near) / (slope - z * spread);
}

// The line of sight, and the depths between which it is in the box, unclipped, and before what is drawn.
void find_ray(ivec2 pixel, out vec3 start, out vec3 way, out float from, out float to) {
    start = eye.xyz + turn_from_view(ray_start(pixel + 0.5));
    way = turn_from_view(ray_way(pixel + 0.5));
    vec3 per_way = 1 / mix(way, vec3(1e-20), equal(way, vec3(0)));
    vec3 to_low = (box_low - start) * per_way, to_high = (box_high - start) * per_way;
    vec3 enters = min(to_low, to_high), leaves = max(to_low, to_high);
    from = max(max(enters.x, enters.y), max(enters.z, near));
    to = min(min(leaves.x, leaves.y), min(leaves.z, depth_drawn(pixel, 0)));
    float side = clip_side(start), approach = dot(clip.xyz, way);
    if (approach > 0) from = max(from, -side / approach);
    if (approach < 0) to = min(to, -side / approach);
    if (approach == 0 && side < 0) to = from;
}

// A surface in the volume's colour, which is darker toward the back of the box.
vec4 lit_in_depth(vec3 point, vec3 normal) {
    float exposure = 1.1 - 0.45 * smoothstep(-0.6, 0.8, dot(point, forward.xyz));
    return vec4(min(lit(paint(sampled(point).x), normal, exposure, 0.15), 1), 1);
}
#endif
