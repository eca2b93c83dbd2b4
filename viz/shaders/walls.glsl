// Walls, cut off at the box. Glass is all of one colour, so it needs no sorting.
#ifdef VERTEX
layout(location = 0) in vec3 position;
layout(location = 1) in vec4 normal_and_tone;
uniform vec4 x_fraction, y_fraction, z_fraction; // give a point's place in the box
uniform vec4 cut;                                // as `clip`
out vec3 in_view;
out vec4 surface;

void main() {
    const float MARGIN = 1e-4;
    vec3 fractions = vec4(position, 1) * mat3x4(x_fraction, y_fraction, z_fraction);
    in_view = to_view(position);
    surface = vec4(turn_to_view(normal_and_tone.xyz), normal_and_tone.w);
    gl_Position = project(in_view);
    gl_ClipDistance[0] = clip_side(position) + MARGIN, gl_ClipDistance[7] = dot(cut, vec4(position, 1));
    gl_ClipDistance[1] = fractions.x + MARGIN, gl_ClipDistance[2] = 1 + MARGIN - fractions.x;
    gl_ClipDistance[3] = fractions.y + MARGIN, gl_ClipDistance[4] = 1 + MARGIN - fractions.y;
    gl_ClipDistance[5] = fractions.z + MARGIN, gl_ClipDistance[6] = 1 + MARGIN - fractions.z;
}
#else
uniform bool is_flat, is_hatched, is_glass, is_painted, shows_shear;
layout(binding = 4) uniform sampler3D velocities[2];
in vec3 in_view;
in vec4 surface;
out vec4 color;

// The normal, turned to the side that has fluid; or 0 in a narrow pore.
vec3 into_fluid(vec3 point, vec3 normal) {
    for (float side = 1; side >= -1; side -= 2)
        if (is_value(sampled(point + 1.5 * side * texel * normal).x + sampled(point + 2.5 * side * texel * normal).x))
            return side * normal;
    return vec3(0);
}

vec4 velocity_at(vec3 point) {
    vec3 place = (point - volume_low) / volume_size;
    return vec4(textureLod(velocities[0], place, 0).xy, textureLod(velocities[1], place, 0).xy);
}

// The slope of the parabola through no slip and two velocities. Blending adds a twelfth of their second difference on
// average, without which the factors would be 2 and 1/2. Four places along the wall even out the steps of its cells.
float shear_at(vec3 point, vec3 normal) {
    vec3 cell = texel * normal, slope = vec3(0);
    vec3 first = normalize(cross(normal, abs(normal.x) < 0.7 ? vec3(1, 0, 0) : vec3(0, 1, 0))), second = cross(normal, first);
    for (int k = 0; k < 4; k++) {
        vec3 foot = point + texel * (((k & 1) - 0.5) * first + ((k >> 1) - 0.5) * second);
        slope += (2.25 * velocity_at(foot + cell).xyz - 0.625 * velocity_at(foot + 2 * cell).xyz) / 4;
    }
    return velocity_at(point + cell).w * length(slope - dot(slope, normal) * normal);
}

// Other values are carried to the wall along a line, from beyond the cells that touch it, which have no central
// differences.
float value_on_wall(vec3 point, vec3 normal, bool is_still) {
    normal = into_fluid(point, normal);
    if (shows_shear && is_still && normal != vec3(0)) return shear_at(point, normal);
    return 2.5 * sampled(point + 1.5 * texel * normal).x - 1.5 * sampled(point + 2.5 * texel * normal).x;
}

void main() {
    vec3 way = normalize(ray_way(gl_FragCoord.xy)), normal = normalize(surface.xyz);
    normal = faceforward(normal, way, normal);
    vec3 plain = is_flat ? mix(background.rgb, ink.rgb, 0.2) : vec3(0.74, 0.76, 0.8);
    vec3 base = mix(plain, vec3(0.62, 0.2, 0.22), mod(round(surface.w), 2));
    if (is_hatched) base = hatched(base, gl_FragCoord.xy);
    float value = is_painted ? value_on_wall(eye.xyz + turn_from_view(in_view), turn_from_view(normal), surface.w > 1.5) : -1e30;
    if (is_value(value)) base = paint(value);
    float opacity = is_glass ? 0.1 + 0.45 * pow(1 - min(abs(dot(normal, way)), 1), 3) : 1;
    if (is_glass && !is_painted) base *= vec3(0.6, 0.7, 0.85);
    color = vec4(is_flat ? base : min(lit(base, normal, 1, 0.1), 1), 1) * opacity;
}
#endif
