// Each instance is an arrow that faces the eye. It is light within a dark outline, and so shows on any colour.
#ifdef VERTEX
layout(location = 0) in vec4 place_and_size;
layout(location = 1) in vec4 way_and_radius;
uniform float longest, largest_size;
uniform vec3 plane_normal; // if it lies in a plane, whose own part of the vector it shows
uniform bool is_centered, is_flat;
noperspective out vec2 at; // in pixels, from its tail
flat out float span, head;

void main() {
    vec3 way = way_and_radius.xyz - dot(way_and_radius.xyz, plane_normal) * plane_normal;
    vec3 arrow = way * longest * min(place_and_size.w / largest_size, 1);
    vec3 tail = place_and_size.xyz + (is_centered ? -arrow / 2 : is_flat ? vec3(0) : way * way_and_radius.w);
    vec3 a = to_view(tail), b = to_view(tail + arrow), point = gl_VertexID >= 2 ? b : a;
    vec2 along = b.xy / pixel_at(b.z) - a.xy / pixel_at(a.z);
    span = length(along), head = min(0.45 * span, 0.38 * longest / pixel_at(a.z));
    gl_Position = vec4(2, 2, 2, 1), at = vec2(0);
    if (place_and_size.w > 1e38 || min(a.z, b.z) <= near || !(span > 1.5) || clip_side(place_and_size.xyz) < -1e-5) return;
    float margin = stroke + 1;
    vec2 corner = vec2(gl_VertexID >= 2 ? margin : -margin, (gl_VertexID % 2 == 0 ? -1 : 1) * (0.45 * head + margin));
    at = corner + vec2(gl_VertexID >= 2 ? span : 0, 0);
    point.xy += mat2(along.x, along.y, -along.y, along.x) / span * corner * pixel_at(point.z);
    // One in a slice is brought forward along the line of sight, so that it shows whole.
    if (plane_normal != vec3(0)) point -= 2 * (head + margin) * vec3(point.xy * spread, pixel_at(point.z));
    gl_Position = project(point);
}
#else
noperspective in vec2 at;
flat in float span, head;
out vec4 color;

void main() {
    float across = abs(at.y), neck = span - head;
    float shaft = max(across - 0.11 * head, max(-at.x, at.x - neck - 0.3 * head));
    float tip = max(neck - at.x, (across - 0.42 * (span - at.x)) * 0.922);
    float outside = min(shaft, tip), cover = clamp(0.75 * stroke + 0.5 - outside, 0, 1);
    if (cover == 0) discard;
    color = cover * vec4(mix(vec3(1), vec3(0.1, 0.11, 0.14), clamp(outside + 0.5, 0, 1)), 1);
}
#endif
