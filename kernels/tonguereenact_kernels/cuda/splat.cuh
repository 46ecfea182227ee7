// reference/splat.py and tiles/projection.py. The capitals are defined from their Python namesakes.

#define MESH const int* corners, const int* layers, const float* per_cell, const int* triangles, \
    const float* barycentric, const float* values, const float* creases, int count, const float* vertices

struct alignas(16) Lanes { float of[LANES]; };

struct Placed {
    float x, y, xx, xy, yy;  // its centre, and the terms of its r²
    float reach_x, reach_y;  // to where r is 1
    int layer;
    Lanes values;
};

// False for a Gaussian that is not seen.
__device__ inline bool place(MESH, int index, Placed& own) {
    int triangle = triangles[index];
    const float *first = vertices + FIELDS * corners[3 * triangle], *cell = per_cell + 4 * triangle;
    float edges[2][FIELDS], point[FIELDS];
    for (int axis = 0; axis < FIELDS; axis++) {
        for (int edge = 0; edge < 2; edge++)
            edges[edge][axis] = vertices[FIELDS * corners[3 * triangle + 1 + edge] + axis] - first[axis];
        point[axis] = first[axis] + barycentric[2 * index] * edges[0][axis] + barycentric[2 * index + 1] * edges[1][axis];
    }
    float a = edges[0][0] * cell[0] + edges[1][0] * cell[2], b = edges[0][0] * cell[1] + edges[1][0] * cell[3];
    float c = edges[0][1] * cell[0] + edges[1][1] * cell[2], d = edges[0][1] * cell[1] + edges[1][1] * cell[3];
    float area = a * d - b * c;
    if (!(area > 0.f && area < 1e6f && first[3] > 0.f)) return false;

    float xx = a * a + b * b, xy = a * c + b * d, yy = c * c + d * d;
    float mean = (xx + yy) / 2, half = (xx - yy) / 2, spread = sqrtf(half * half + xy * xy);
    float longer = fminf(fmaxf(mean + spread, 1.f), MAX_STRETCH * MAX_STRETCH);
    float shorter = fminf(fmaxf(mean - spread, 1.f), MAX_STRETCH * MAX_STRETCH);
    float middle = (1 / longer + 1 / shorter) / 2, skew = (1 / longer - 1 / shorter) / (2 * spread + 1e-9f);
    own.x = point[0], own.y = point[1], own.layer = layers[triangle];
    own.xx = (middle + skew * half) / (RADIUS * RADIUS), own.yy = (middle - skew * half) / (RADIUS * RADIUS);
    own.xy = 2 * skew * xy / (RADIUS * RADIUS);
    own.reach_x = RADIUS * sqrtf((middle - skew * half) * longer * shorter);
    own.reach_y = RADIUS * sqrtf((middle + skew * half) * longer * shorter);

    float near = point[2], density = area / sqrtf(longer * shorter);
    for (int turn = 0; turn < NEARNESS_SQUARINGS; turn++) near *= near;
    own.values = ((const Lanes*)values)[index];
    for (int lane = 0; lane < LANES; lane++) own.values.of[lane] *= density * (lane == COVER ? first[3] : near);
    float shade = point[LIGHT] + creases[2 * index] * point[CREASES] + creases[2 * index + 1] * point[CREASES + 1];
    const float tint[ALPHA] = TINT;
    for (int lane = 0; lane < ALPHA; lane++) own.values.of[lane] *= 1.f + shade * tint[lane];
    return true;
}

__device__ inline int held(float value, int limit) { return (int)fminf(fmaxf(value, 0.f), limit); }

// One thread a Gaussian: adds it to its layer's sums.
KERNEL scatter(MESH, int height, int width, Lanes* sums) {
    wait_for_earlier_kernels();
    int index = blockIdx.x * BLOCK + threadIdx.x;
    Placed own;
    if (index >= count || !place(corners, layers, per_cell, triangles, barycentric, values, creases, count, vertices, index, own))
        return;
    int left = held(own.x - own.reach_x + 0.5f, width), right = held(own.x + own.reach_x + 0.5f, width);
    int top = held(own.y - own.reach_y + 0.5f, height), bottom = held(own.y + own.reach_y + 0.5f, height);
    for (int row = top; row < bottom; row++)
        for (int column = left; column < right; column++) {
            float dx = column + 0.5f - own.x, dy = row + 0.5f - own.y;
            float room = 1.f - own.xx * dx * dx - own.xy * dx * dy - own.yy * dy * dy;
            if (!(room > 0.f)) continue;
            float falloff = room * room * room * room, add[LANES];
            float* sum = sums[(own.layer * height + row) * width + column].of;
            for (int lane = 0; lane < LANES; lane++) add[lane] = falloff * own.values.of[lane];
#if __CUDA_ARCH__ >= 900
            atomicAdd((float4*)sum, make_float4(add[0], add[1], add[2], add[3]));
            atomicAdd((float2*)(sum + 4), make_float2(add[4], add[5]));
#else
            for (int lane = 0; lane <= COVER; lane++) atomicAdd(sum + lane, add[lane]);
#endif
        }
}

// One thread a Gaussian. The tile grid is `rows`, with the spare one, by `columns`.
KERNEL project(MESH, int rows, int columns, float* centres, float* conics, Lanes* colours, float* opacities, int* boxes) {
    wait_for_earlier_kernels();
    int index = blockIdx.x * BLOCK + threadIdx.x;
    if (index >= count) return;
    Placed own = {};
    bool seen = place(corners, layers, per_cell, triangles, barycentric, values, creases, count, vertices, index, own);
    int left = held(floorf((own.x - REACH * own.reach_x) / TILE), columns);
    int across = held(ceilf((own.x + REACH * own.reach_x) / TILE), columns) - left;
    int top = held(floorf((own.y - REACH * own.reach_y) / TILE), rows - 1);
    int down = held(ceilf((own.y + REACH * own.reach_y) / TILE), rows - 1) - top;
    seen = seen && across > 0 && down > 0;
    boxes[index] = seen ? (own.layer * rows + top) * columns + left : 0;
    boxes[count + index] = seen ? across : 0;
    boxes[2 * count + index] = seen ? across * down : 0;
    if (!seen) return;
    centres[2 * index] = own.x, centres[2 * index + 1] = own.y;
    conics[3 * index] = 2 * STEEPNESS * own.xx, conics[3 * index + 2] = 2 * STEEPNESS * own.yy;
    conics[3 * index + 1] = STEEPNESS * own.xy;
    for (int lane = 0; lane < LANES; lane++) own.values.of[lane] *= GAIN;
    colours[index] = own.values, opacities[index] = OPACITY;
}

// One thread a pixel.
KERNEL lay_over(const Lanes* sums, const byte* background, int pixels, int channels, byte* picture) {
    wait_for_earlier_kernels();
    int pixel = blockIdx.x * BLOCK + threadIdx.x;
    if (pixel >= pixels) return;
    Layer mixed = multiplied(background + channels * pixel, channels);
    for (int layer = 0; layer < LAYERS; layer++) {
        Lanes sum = sums[layer * pixels + pixel];
        float scale = fminf(sum.of[COVER], 1.f) / fmaxf(sum.of[WEIGHT], 1e-30f);
        float kept = 1.f - sum.of[ALPHA] * scale;
        for (int c = 0; c < 3; c++) mixed.colour[c] = mixed.colour[c] * kept + sum.of[c] * scale;
        mixed.kept *= kept;
    }
    store_straight(mixed, picture + channels * pixel, channels);
}
