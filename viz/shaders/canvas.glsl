// Text and flat shapes, in pixels from the top left corner.
#ifdef VERTEX
layout(location = 0) in vec4 position_and_place;
layout(location = 1) in vec4 given_tint;
uniform vec2 canvas_size, corner;
out vec2 place;
out vec4 tint;

void main() {
    place = position_and_place.zw, tint = given_tint;
    gl_Position = vec4(((position_and_place.xy - corner) / canvas_size * 2 - 1) * vec2(1, -1), 0, 1);
}
#else
layout(binding = 1) uniform sampler2D atlas;
in vec2 place;
in vec4 tint;
out vec4 color;

void main() {
    float cover = textureLod(atlas, place / textureSize(atlas, 0), 0).x;
    // An edge that spans a texel is brought back to a pixel.
    float pixels_a_texel = clamp(1 / max(length(vec2(dFdx(place.x), dFdy(place.x))), 1e-3), 1, 64);
    color = vec4(tint.rgb, 1) * tint.a * clamp((cover - 0.5) * pixels_a_texel + 0.5, 0, 1);
}
#endif
