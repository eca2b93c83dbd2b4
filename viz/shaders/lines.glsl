// Each instance is the segment from one vertex to the next, of a set width in pixels.
const int INK = 0, TUBE = 1, TRAIL = 2, WIRE = 3, CHAIN = 4, OUTLINE = 5; // as carom_line_style
uniform int style;
uniform float width;

bool is_flat() { return style == INK || style == TRAIL || style == OUTLINE; }
// A flat line has a pixel more, over which its edges fade.
float drawn_width() { return is_flat() ? width + 1 : width; }

#ifdef VERTEX
layout(location = 0) in vec4 from;
layout(location = 1) in vec4 to;
uniform vec3 chain; // the least force that is drawn; and one that has a width, and that width
out float value;
noperspective out vec2 across;

void main() {
    vec3 a = to_view(from.xyz), b = to_view(to.xyz);
    bool is_end = gl_VertexID >= 2;
    gl_Position = vec4(2, 2, 2, 1), gl_ClipDistance[0] = style == INK ? 1 : clip_side(is_end ? to.xyz : from.xyz) + 1e-4;
    if (max(from.w, to.w) > 1e38 || max(a.z, b.z) <= near || (style == CHAIN && !(from.w >= chain.x))) return;
    if (a.z < near) a = mix(a, b, (near - a.z) / (b.z - a.z));
    if (b.z < near) b = mix(b, a, (near - b.z) / (a.z - b.z));
    vec2 along = b.xy / pixel_at(b.z) - a.xy / pixel_at(a.z);
    if (dot(along, along) < 1e-12) return;
    along = normalize(along);
    vec3 point = is_end ? b : a;
    value = is_end ? to.w : from.w;
    across = vec2(-along.y, along.x) * (gl_VertexID % 2 == 0 ? -1 : 1);
    float wide = style == CHAIN ? max(chain.z * min(from.w / chain.y, 1.6) / pixel_at(point.z), width) : drawn_width();
    point.xy += (across + (style != CHAIN ? 0 : is_end ? 0.5 : -0.5) * along) * wide / 2 * pixel_at(point.z);
    // A line that lies in a slice is brought forward along the line of sight, so that it shows whole. At a joint the
    // stronger chain comes first.
    if (style >= WIRE) point -= (style == CHAIN ? 0.5 : 3) * wide * vec3(point.xy * spread, pixel_at(point.z));
    gl_Position = project(point);
}
#else
uniform vec4 tint;
in float value;
noperspective in vec2 across;
out vec4 color;

void main() {
    if (is_flat()) {
        float cover = clamp((1 - length(across)) * drawn_width() / 2, 0, 1);
        color = vec4(tint.rgb, 1) * tint.a * cover * (style == TRAIL ? sqrt(clamp(value, 0, 1)) : 1);
    } else {
        vec3 normal = vec3(0.9 * across, -sqrt(max(1 - 0.81 * dot(across, across), 0)));
        color = vec4(min(lit(tint.a > 0 && style != TUBE ? tint.rgb : paint(value), normal, 1, 0.12), 1), 1);
    }
}
#endif
