// A plane of cells. Only those of the fluid count, so its colours reach up to the true walls.
#ifdef VERTEX
uniform vec3 corner, first_side, second_side;
out vec2 place;

void main() {
    place = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    vec3 point = corner + place.x * first_side + place.y * second_side;
    gl_Position = project(to_view(point));
    gl_ClipDistance[0] = clip_side(point);
}
#else
layout(binding = 1) uniform sampler2D sheet;
in vec2 place;
out vec4 color;

void main() {
    vec2 texel = textureLod(sheet, place, 0).xy;
    color = vec4(texel.y > 0.01 ? paint(texel.x / texel.y) : vec3(0.62, 0.64, 0.68), 1);
}
#endif
