// Walls, cut off at the box. Glass is all of one colour, so it needs no sorting.
#ifdef VERTEX
layout(location = 0) in vec3 position;
layout(location = 1) in vec4 normal_and_tone;
uniform vec4 x_fraction, y_fraction, z_fraction; // give a point's place in the box
out vec3 in_view;
out vec4 surface;

void main() {
    const float MARGIN = 1e-4;
    vec3 fractions = vec4(position, 1) * mat3x4(x_fraction, y_fraction, z_fraction);
    in_view = to_view(position);
    surface = vec4(turn_to_view(normal_and_tone.xyz), normal_and_tone.w);
    gl_Position = project(in_view);
    gl_ClipDistance[0] = clip_side(position);
    gl_ClipDistance[1] = fractions.x + MARGIN, gl_ClipDistance[2] = 1 + MARGIN - fractions.x;
    gl_ClipDistance[3] = fractions.y + MARGIN, gl_ClipDistance[4] = 1 + MARGIN - fractions.y;
    gl_ClipDistance[5] = fractions.z + MARGIN, gl_ClipDistance[6] = 1 + MARGIN - fractions.z;
}
#else
uniform bool is_flat, is_glass;
in vec3 in_view;
in vec4 surface;
out vec4 color;

void main() {
    vec3 way = normalize(ray_way(gl_FragCoord.xy)), normal = normalize(surface.xyz);
    normal = faceforward(normal, way, normal);
    vec3 plain = is_flat ? mix(background.rgb, ink.rgb, 0.2) : vec3(0.74, 0.76, 0.8);
    vec3 base = mix(plain, vec3(0.62, 0.2, 0.22), surface.w);
    float opacity = is_glass ? 0.1 + 0.45 * pow(1 - min(abs(dot(normal, way)), 1), 3) : 1;
    if (is_glass) base *= vec3(0.6, 0.7, 0.85);
    color = vec4(is_flat ? base : min(lit(base, normal, 1, 0.1), 1), 1) * opacity;
}
#endif
