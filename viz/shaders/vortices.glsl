// Marches through the volume into a layer, as far as what is already drawn. Opacity builds up where the swirl rises
// past the threshold, by as much as it rises, so the picture does not depend on the length of a step.
uniform float threshold;

float opacity_of(float swirl) { return 0.97 * smoothstep(0.85 * threshold, 1.25 * threshold, swirl); }

vec3 normal_at(vec3 point, vec3 way) {
    vec2 step = vec2(texel, 0);
    vec3 fall = vec3(sampled(point - step.xyy).y - sampled(point + step.xyy).y,
                     sampled(point - step.yxy).y - sampled(point + step.yxy).y,
                     sampled(point - step.yyx).y - sampled(point + step.yyx).y) / threshold;
    return turn_to_view(normalize(fall - 1e-4 * way));
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, ivec2(size)))) return;
    vec3 start, way;
    float from, to;
    find_ray(pixel, start, way, from, to);
    vec4 sum = vec4(0);
    float first = far, step = 0.6 * texel / length(way), swirl_before = 0;
    for (float depth = from; depth < to && sum.a < 0.99; depth += step) {
        float swirl = sampled(start + depth * way).y, before = opacity_of(swirl_before);
        float gained = (opacity_of(swirl) - before) / (1 - before);
        if (gained > 0) {
            float back = depth > from ? clamp((swirl - threshold) / (swirl - swirl_before), 0, 1) : 0;
            vec3 point = start + (depth - back * step) * way;
            vec3 normal = depth > from ? normal_at(point, way) : vec3(0, 0, -1);
            sum += (1 - sum.a) * gained * lit_in_depth(point, normal);
            first = min(first, depth);
        }
        swirl_before = swirl;
    }
    imageStore(layer_colors, pixel, sum);
    imageStore(layer_depths, pixel, vec4(first));
}
