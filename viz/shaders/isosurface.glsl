// Marches through the volume into a layer, and lights each place where its second value passes a level.
uniform vec4 low_levels, high_levels; // rising; those that are unused are huge
uniform float opacity;

float level_number(int k) { return k < 4 ? low_levels[k] : high_levels[k - 4]; }
int levels_below(float value) { return int(dot(step(low_levels, vec4(value)) + step(high_levels, vec4(value)), vec4(1))); }

float gap_to_level(float value) {
    vec4 gaps = min(abs(low_levels - value), abs(high_levels - value));
    return min(min(gaps.x, gaps.y), min(gaps.z, gaps.w));
}

// Over two texels. Beside a solid it is one-sided.
vec3 rise_at(vec3 point, float own) {
    vec3 rise;
    for (int axis = 0; axis < 3; axis++) {
        vec3 offset = texel * vec3(equal(ivec3(axis), ivec3(0, 1, 2)));
        float ahead = sampled(point + offset).y, behind = sampled(point - offset).y;
        rise[axis] = (is_value(ahead) ? ahead : own) - (is_value(behind) ? behind : own);
    }
    return rise;
}

vec4 shade(vec3 point, vec3 rise, vec3 way) {
    vec3 normal = normalize(rise / max(max(abs(rise.x), abs(rise.y)), max(abs(rise.z), 1e-37)) - 1e-4 * way);
    float facing = abs(dot(normal, normalize(way)));
    // A thin shell is more opaque where it is seen at a slant.
    float cover = 1 - pow(1.0001 - opacity, 1 / max(facing, 0.3));
    return (opacity < 1 ? cover : 1) * lit_in_depth(point, turn_to_view(faceforward(normal, way, normal)));
}

// By false position, between two depths at which the values are on either side of the level.
float depth_of_level(vec3 start, vec3 way, vec2 depths, vec2 excess, float level) {
    float depth;
    for (int k = 0; k < 3; k++) {
        depth = mix(depths.x, depths.y, excess.x / (excess.x - excess.y));
        float own = sampled(start + depth * way).y - level;
        if (own == 0 || !is_value(own)) break;
        int side = (own > 0) == (excess.x > 0) ? 0 : 1;
        depths[side] = depth, excess[side] = own;
    }
    return depth;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, ivec2(size)))) return;
    vec3 start, way;
    float from, to;
    find_ray(pixel, start, way, from, to);
    vec4 sum = vec4(0);
    int steps = to > from ? int(ceil((to - from) * length(way) / (0.8 * texel))) : 0;
    float first = far, stride = (to - from) / max(steps, 1), before = sampled(start + from * way).y;
    // The closest that the ray comes to a level before it meets any, which smooths the outline.
    float miss = 1e30, miss_depth = 0, gap = gap_to_level(before);
    bool was_closing = false;
    for (int k = 1, band = levels_below(before); k <= steps && sum.a < 0.99; k++) {
        float depth = from + k * stride, value = sampled(start + depth * way).y, next_gap = gap_to_level(value);
        int next = levels_below(value);
        bool is_closing = next_gap < gap;
        if (!is_value(value) || !is_value(before)) band = next, is_closing = was_closing = false;
        if (was_closing && !is_closing && band == next && first == far && gap < miss) miss = gap, miss_depth = depth - stride;
        while (band != next) {
            float level = level_number(next > band ? band++ : --band);
            float at = depth_of_level(start, way, vec2(depth - stride, depth), vec2(before, value) - level, level);
            sum += (1 - sum.a) * shade(start + at * way, rise_at(start + at * way, level), way);
            first = min(first, at);
        }
        was_closing = is_closing, before = value, gap = next_gap;
    }
    if (miss < 1e30) {
        vec3 point = start + miss_depth * way, rise = rise_at(point, sampled(point).y);
        float cover = clamp(1 - 2 * texel / (length(rise / max(miss, 1e-37)) * pixel_at(miss_depth)), 0, 1);
        vec4 edge = cover > 0 ? 0.7 * cover * shade(point, rise, way) : vec4(0);
        sum = edge + (1 - edge.a) * sum;
        if (first == far && cover > 0) first = miss_depth;
    }
    imageStore(layer_colors, pixel, sum);
    imageStore(layer_depths, pixel, vec4(first));
}
