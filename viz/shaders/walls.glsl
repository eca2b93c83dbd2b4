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
uniform bool is_flat, is_hatched, is_glass, is_painted;
in vec3 in_view;
in vec4 surface;
out vec4 color;

// The colour's value, carried to the wall from two points in the fluid, on whichever side that is. The cells that touch
// the wall have no central differences. In a narrow pore the nearest cells must do.
float value_on_wall(vec3 point, vec3 normal) {
    for (float side = 1; side >= -1; side -= 2) {
        float nearer = sampled(point + 1.5 * side * texel * normal).x, further = sampled(point + 2.5 * side * texel * normal).x;
        if (is_value(nearer) && is_value(further)) return 2.5 * nearer - 1.5 * further;
    }
    return sampled(point).x;
}

void main() {
    vec3 way = normalize(ray_way(gl_FragCoord.xy)), normal = normalize(surface.xyz);
    normal = faceforward(normal, way, normal);
    vec3 plain = is_flat ? mix(background.rgb, ink.rgb, 0.2) : vec3(0.74, 0.76, 0.8);
    vec3 base = mix(plain, vec3(0.62, 0.2, 0.22), surface.w);
    if (is_hatched) base = hatched(base, gl_FragCoord.xy);
    float value = is_painted ? value_on_wall(eye.xyz + turn_from_view(in_view), turn_from_view(normal)) : -1e30;
    if (is_value(value)) base = paint(value);
    float opacity = is_glass ? 0.1 + 0.45 * pow(1 - min(abs(dot(normal, way)), 1), 3) : 1;
    if (is_glass && !is_painted) base *= vec3(0.6, 0.7, 0.85);
    color = vec4(is_flat ? base : min(lit(base, normal, 1, 0.1), 1), 1) * opacity;
}
#endif
