// Makes a layer that darkens what the light does not reach, and a floor under the box. The method is Fernando's
// percentage-closer soft shadows: a shadow's edge widens with the distance from what casts it.
layout(binding = 1) uniform sampler2DMS light_depths;
uniform vec4 light_x, light_y, light_z; // give a point's place in that map, and its depth, from 0 to 1
uniform float depths_a_width;           // how much longer the map is deep than wide
uniform vec4 floor_plane;               // positive above it

const float SOFTNESS = 0.09, WIDEST = 0.04, DARKNESS = 0.42, FLOOR_DARKNESS = 0.3;
const int TAPS = 10;

// How far a tap finds something before the place, in widths of the map; beyond what the surface's own slope explains.
float lead_at(vec3 place, float radius, int tap, float turn) {
    float reach = radius * sqrt((tap + turn) / TAPS), angle = 2.39996323 * tap + 6.2831853 * turn * 7;
    vec2 at = place.xy + reach * vec2(cos(angle), sin(angle)), texels = textureSize(light_depths);
    if (any(lessThan(at, vec2(0))) || any(greaterThanEqual(at, vec2(1)))) return 0;
    float depth = texelFetch(light_depths, ivec2(at * texels), 0).x, lead = (place.z - depth) * depths_a_width;
    return depth < 1 && lead > 2.5 * reach + 4 / texels.x ? lead : 0;
}

float shadow_at(vec3 point, float turn) {
    vec3 place = vec4(point, 1) * mat3x4(light_x, light_y, light_z);
    float leads = 0, blockers = 0, covered = 0;
    for (int tap = 0; tap < TAPS; tap++) {
        float lead = lead_at(place, tap < 3 ? WIDEST / 8 : WIDEST, tap, turn);
        leads += lead, blockers += sign(lead);
    }
    float radius = clamp(SOFTNESS * leads / max(blockers, 1), 0.001, WIDEST);
    for (int tap = 0; tap < TAPS && blockers > 0; tap++) covered += sign(lead_at(place, radius, tap, turn));
    return covered / TAPS;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, ivec2(size)))) return;
    vec3 start = eye.xyz + turn_from_view(ray_start(pixel + 0.5)), way = turn_from_view(ray_way(pixel + 0.5));
    float descent = -dot(floor_plane.xyz, way), height = dot(floor_plane, vec4(start, 1)), dark = 0;
    // The floor's shadow fades before the picture ends, where it would be cut off.
    vec2 margins = min(in_picture(pixel + 0.5), whole - in_picture(pixel + 0.5));
    float on_floor = FLOOR_DARKNESS * smoothstep(0, 0.1 * min(whole.x, whole.y), min(margins.x, margins.y));
    for (int k = 0; k < 4; k++) {
        float turn = (k + noise_at(pixel + 0.5)) / 4;
        if (texelFetch(drawn_depths, pixel, k).x < 1)
            dark += DARKNESS * shadow_at(start + depth_drawn(pixel, k) * way, turn);
        else if (descent > 1e-3)
            dark += on_floor * shadow_at(start + height / descent * way, turn);
    }
    imageStore(layer_colors, pixel, vec4(0, 0, 0, dark / 4));
    imageStore(layer_depths, pixel, vec4(near + 1e-4 * (far - near)));
}
