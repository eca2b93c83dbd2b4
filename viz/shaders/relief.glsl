// The spheres' depths at half the size, times the share of the pixels that have one, and that share. Its smaller levels
// then give the mean depth over any distance.
layout(local_size_x = 8, local_size_y = 8) in;
layout(rg32f, binding = 2) writeonly uniform image2D relief;

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    vec2 sum = vec2(0);
    for (int k = 0; k < 4; k++) {
        ivec2 pixel = 2 * texel + ivec2(k & 1, k >> 1);
        uint bits = all(lessThan(pixel, ivec2(size))) ? hits[2 * pixel_index(pixel) + 1] : NOTHING;
        if (bits != NOTHING) sum += vec2(uintBitsToFloat(bits), 1);
    }
    imageStore(relief, texel, vec4(sum / 4, 0, 0));
}
