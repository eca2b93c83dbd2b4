// Shades the spheres into a layer. Each pixel sends four rays at the spheres that it and its neighbours hit, which
// smooths their edges at the price of one sample.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 1) uniform sampler2D relief;
uniform float diameter; // the mean
uniform float opacity;
uniform bool is_flat, has_orientations;

const vec2 RAYS[4] = vec2[](vec2(0.375, 0.125), vec2(0.875, 0.375), vec2(0.625, 0.875), vec2(0.125, 0.625));

// The light that reaches a point: less in a hollow, and less where the heap as a whole faces away from it.
float exposure_at(vec2 at, float depth) {
    at = in_picture(at) / overview;
    float pixel = overview * pixel_at(depth), across = max(diameter / pixel, 3), exposure = 1;
    vec2 per_pixel = 0.5 / textureSize(relief, 0);
    for (int level = 0; level < 3; level++) {
        float reach = across * (level == 0 ? 0.6 : level == 1 ? 2 : 6), detail = log2(reach) - 1;
        vec2 left = textureLod(relief, (at - vec2(reach, 0)) * per_pixel, detail).xy;
        vec2 rightward = textureLod(relief, (at + vec2(reach, 0)) * per_pixel, detail).xy;
        vec2 below = textureLod(relief, (at - vec2(0, reach)) * per_pixel, detail).xy;
        vec2 above = textureLod(relief, (at + vec2(0, reach)) * per_pixel, detail).xy;
        vec4 covered = vec4(left.y, rightward.y, below.y, above.y);
        vec4 sunk = depth - vec4(left.x, rightward.x, below.x, above.x) / max(covered, 1e-6);
        sunk *= smoothstep(0.0, 0.3, covered) / (reach * pixel);
        float hollow = max(dot(sunk, covered) / 4, 0);
        exposure *= 1 - 0.42 * hollow / (hollow + 1);
        if (level != 1) continue;
        vec3 facing = normalize(vec3(sunk.x - sunk.y, sunk.z - sunk.w, -2));
        float heap = (1 - smoothstep(0.015, 0.05, across * overview / whole.y)) * dot(covered, vec4(0.25));
        exposure *= mix(1, 0.42 + 0.85 * max(dot(facing, KEY_LIGHT), 0), heap);
    }
    return 1.2 * exposure;
}

vec3 shade(uint index, vec3 normal, float radius_in_pixels, float exposure) {
    vec3 color = paint(values[4 * sphere_count + index]);
    if (has_orientations) {
        float ahead = dot(normal, turn_to_view(unpackSnorm4x8(orientations[5 * sphere_count + index]).xyz));
        color = mix(color, vec3(0.1, 0.11, 0.14), clamp((ahead - (is_flat ? 0.35 : 0.55)) * radius_in_pixels + 0.5, 0, 1));
    }
    if (!is_flat) return lit(color, mix(vec3(0, 0, -1), normal, smoothstep(0.5, 2.0, radius_in_pixels)), exposure, 0.3);
    float from_edge = (1 - length(normal.xy)) * radius_in_pixels, rim = 0.6 + 0.05 * radius_in_pixels;
    return color * (1 - 0.35 * smoothstep(-0.5, 0.5, rim - from_edge) * smoothstep(2.0, 5.0, radius_in_pixels));
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, ivec2(size)))) return;
    uint own = hits[2 * pixel_index(pixel)], last = NOTHING, owners[4] = uint[](NOTHING, NOTHING, NOTHING, NOTHING);
    vec4 depths = vec4(far);
    for (int k = 0; k < 9; k++) {
        ivec2 beside = clamp(pixel + ivec2(k % 3, k / 3) - 1, ivec2(0), ivec2(size) - 1);
        uint index = hits[2 * pixel_index(beside)];
        if (index == NOTHING || index == last || (index == own && k != 4)) continue;
        vec4 sphere = sphere_in_view(spheres[last = index]);
        for (int ray = 0; ray < 4; ray++) {
            float depth = depth_on(sphere, pixel + RAYS[ray]);
            if (depth > 0 && depth < depths[ray]) depths[ray] = depth, owners[ray] = index;
        }
    }
    float nearest = min(min(depths.x, depths.y), min(depths.z, depths.w));
    vec4 sum = vec4(0);
    if (nearest < far) {
        float typical = own != NOTHING ? uintBitsToFloat(hits[2 * pixel_index(pixel) + 1]) : nearest;
        float exposure = is_flat || dot_opacity < 1 ? 1 : exposure_at(pixel + 0.5, typical);
        for (int ray = 0; ray < 4; ray++) {
            if (owners[ray] == NOTHING) continue;
            vec4 sphere = sphere_in_view(spheres[owners[ray]]);
            vec2 at = pixel + RAYS[ray];
            vec3 normal = normalize(ray_start(at) + depths[ray] * ray_way(at) - sphere.xyz);
            sum += vec4(min(shade(owners[ray], normal, sphere.w / pixel_at(sphere.z), exposure), 1), 1);
        }
    }
    if (dot_opacity < 1 && sum.a > 0) sum *= 4 / sum.a * (1 - pow(1 - dot_opacity, float(imageLoad(counts, pixel).x)));
    imageStore(layer_colors, pixel, sum / 4 * opacity);
    imageStore(layer_depths, pixel, vec4(nearest));
}
