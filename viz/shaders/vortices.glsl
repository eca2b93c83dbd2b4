// Marches through the volume into a layer, as far as what is already drawn. Opacity builds up where the swirl rises
// past the threshold, by as much as it rises, so the picture does not depend on the length of a step.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 1) uniform sampler3D volume;
layout(binding = 2) uniform sampler2DMS drawn_depths;
uniform vec3 box_low, box_high, volume_low, volume_size;
uniform float threshold, texel;

vec2 sampled(vec3 point) { return textureLod(volume, (point - volume_low) / volume_size, 0).xy; }
float opacity_of(float swirl) { return 0.97 * smoothstep(0.85 * threshold, 1.25 * threshold, swirl); }

vec3 normal_at(vec3 point, vec3 way) {
    vec2 step = vec2(texel, 0);
    vec3 fall = vec3(sampled(point - step.xyy).y - sampled(point + step.xyy).y,
                     sampled(point - step.yxy).y - sampled(point + step.yxy).y,
                     sampled(point - step.yyx).y - sampled(point + step.yyx).y) / threshold;
    return turn_to_view(normalize(fall - 1e-4 * way));
}

float depth_drawn(ivec2 pixel) {
    float z = 2 * texelFetch(drawn_depths, pixel, 0).x - 1, slope = (pixel_at(near) + pixel_at(far)) / (far - near);
    return (z * pitch + pixel_at(near) + slope * near) / (slope - z * spread);
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, ivec2(size)))) return;
    vec3 start = eye.xyz + turn_from_view(ray_start(pixel + 0.5)), way = turn_from_view(ray_way(pixel + 0.5));
    vec3 per_way = 1 / mix(way, vec3(1e-20), equal(way, vec3(0)));
    vec3 to_low = (box_low - start) * per_way, to_high = (box_high - start) * per_way;
    vec3 enters = min(to_low, to_high), leaves = max(to_low, to_high);
    float from = max(max(enters.x, enters.y), max(enters.z, near));
    float to = min(min(leaves.x, leaves.y), min(leaves.z, depth_drawn(pixel)));
    float side = clip_side(start), approach = dot(clip.xyz, way);
    if (approach > 0) from = max(from, -side / approach);
    if (approach < 0) to = min(to, -side / approach);
    if (approach == 0 && side < 0) to = from;

    vec4 sum = vec4(0);
    float first = far, step = 0.6 * texel / length(way), swirl_before = 0;
    for (float depth = from; depth < to && sum.a < 0.99; depth += step) {
        float swirl = sampled(start + depth * way).y, before = opacity_of(swirl_before);
        float gained = (opacity_of(swirl) - before) / (1 - before);
        if (gained > 0) {
            float back = depth > from ? clamp((swirl - threshold) / (swirl - swirl_before), 0, 1) : 0;
            vec3 point = start + (depth - back * step) * way;
            vec3 normal = depth > from ? normal_at(point, way) : vec3(0, 0, -1);
            float exposure = 1.1 - 0.45 * smoothstep(-0.6, 0.8, dot(point, forward.xyz));
            sum += (1 - sum.a) * gained * vec4(min(lit(paint(sampled(point).x), normal, exposure, 0.15), 1), 1);
            first = min(first, depth);
        }
        swirl_before = swirl;
    }
    imageStore(layer_colors, pixel, sum);
    imageStore(layer_depths, pixel, vec4(first));
}
