// A plane of cells. Only those of the fluid count, so its colours reach up to the true walls.
#ifdef VERTEX
uniform vec3 corner, first_side, second_side;
out vec2 place;

void main() {
    place = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    vec3 point = corner + place.x * first_side + place.y * second_side;
    gl_Position = project(to_view(point));
    gl_ClipDistance[0] = clip_side(point) + 1e-5;
}
#else
layout(binding = 1) uniform sampler2D sheet;
uniform bool has_true_walls; // which lie over it
in vec2 place;
out vec4 color;

void main() {
    vec2 texel = textureLod(sheet, place, 0).xy;
    vec3 solid = hatched(mix(background.rgb, ink.rgb, 0.2), gl_FragCoord.xy), fluid = paint(texel.x / max(texel.y, 1e-6));
    float from_edge = (texel.y - 0.5) / max(length(vec2(dFdx(texel.y), dFdy(texel.y))), 1e-6);
    vec3 outlined = mix(from_edge > 0 ? fluid : solid, ink.rgb, 0.85 * clamp(0.65 * stroke + 0.5 - abs(from_edge), 0, 1));
    color = vec4(!has_true_walls ? outlined : texel.y > 0.01 ? fluid : solid, 1);
}
#endif
