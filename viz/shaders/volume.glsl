// Marches through the volume into a layer, as through a fog that glows in the palette's colours: the model of emission
// and absorption. It is clear at the low end of the palette, or at 0 in one that diverges.
uniform float absorption; // in a unit of length, at the ends
uniform bool diverges;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, ivec2(size)))) return;
    vec3 start, way;
    float from, to;
    find_ray(pixel, start, way, from, to);
    vec4 sum = vec4(0);
    int steps = to > from ? int(ceil((to - from) * length(way) / texel)) : 0;
    float stride = (to - from) / max(steps, 1), phase = 0.25 + 0.5 * noise_at(pixel + 0.5);
    float clear = diverges ? (lowest < 0 && -lowest * per_value < 1 ? -lowest * per_value : 0.5) : 0;
    for (int k = 0; k < steps && sum.a < 0.995; k++) {
        float value = sampled(start + (from + (k + phase) * stride) * way).x;
        float share = clamp((value - lowest) * per_value, 0, 1), thickness = (share - clear) / max(clear, 1 - clear);
        if (!is_value(value) || abs(thickness) < 0.01) continue;
        float gained = 1 - exp(-absorption * thickness * thickness * stride * length(way));
        sum += (1 - sum.a) * gained * vec4(paint(value), 1);
    }
    imageStore(layer_colors, pixel, sum);
    imageStore(layer_depths, pixel, vec4(from));
}
