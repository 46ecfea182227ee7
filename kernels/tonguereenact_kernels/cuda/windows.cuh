// reference/windows.py. One thread a pixel of the result.

__device__ inline byte to_level(float value) { return (byte)fminf(fmaxf(rintf(value), 0.f), 255.f); }

// A pixel's colour times its alpha, and the share that it keeps of what lies behind.
struct Layer { float colour[3], kept; };

__device__ inline Layer multiplied(const byte* pixel, int channels) {
    float alpha = channels == 4 ? pixel[3] / 255.f : 1.f;
    return {{pixel[0] * alpha, pixel[1] * alpha, pixel[2] * alpha}, 1.f - alpha};
}

__device__ inline void store_straight(Layer layer, byte* pixel, int channels) {
    byte level = to_level(255.f * (1.f - layer.kept));
    for (int c = 0; c < 3; c++) pixel[c] = level ? to_level(layer.colour[c] / (1.f - layer.kept)) : 0;
    if (channels == 4) pixel[3] = level;
}

// The share of its value that the pixel at `index` gives to a sample at `place`.
__device__ inline float share_of(int index, float place) { return 1.f - fabsf(place - index); }

KERNEL crop(const byte* image, int height, int width, int channels, const float* matrix, int side, byte* window) {
    wait_for_earlier_kernels();
    int pixel = blockIdx.x * BLOCK + threadIdx.x;
    if (pixel >= side * side) return;
    float u = pixel % side + 0.5f, v = pixel / side + 0.5f;
    float x = fminf(fmaxf(matrix[0] * u + matrix[1] * v + matrix[2] - 0.5f, 0.f), width - 1.f);
    float y = fminf(fmaxf(matrix[3] * u + matrix[4] * v + matrix[5] - 0.5f, 0.f), height - 1.f);
    float colour[3] = {};
    for (int tap = 0; tap < 4; tap++) {
        int row = (int)y + tap / 2, column = (int)x + tap % 2;
        const byte* source = image + channels * (min(row, height - 1) * width + min(column, width - 1));
        for (int c = 0; c < 3; c++) colour[c] += share_of(row, y) * share_of(column, x) * source[c];
    }
    for (int c = 0; c < 3; c++) window[3 * pixel + c] = to_level(colour[c]);
}

KERNEL blend(byte* image, int height, int width, int channels, const float* window, int rows, int columns, const float* matrix) {
    wait_for_earlier_kernels();
    int pixel = blockIdx.x * BLOCK + threadIdx.x;
    if (pixel >= height * width) return;
    float u = pixel % width + 0.5f - matrix[2], v = pixel / width + 0.5f - matrix[5];
    float area = matrix[0] * matrix[4] - matrix[1] * matrix[3];
    float x = (matrix[4] * u - matrix[1] * v) / area - 0.5f, y = (matrix[0] * v - matrix[3] * u) / area - 0.5f;
    if (!(x > -1.f && x < columns && y > -1.f && y < rows)) return;
    float colour[3] = {}, alpha = 0.f;
    for (int tap = 0; tap < 4; tap++) {
        int row = (int)floorf(y) + tap / 2, column = (int)floorf(x) + tap % 2;
        if (row < 0 || row >= rows || column < 0 || column >= columns) continue;
        const float* source = window + 4 * (row * columns + column);
        float weight = share_of(row, y) * share_of(column, x) * source[3];
        if (!(weight > 0.f)) continue;  // nothing of a clear pixel's colour shows, whatever it holds
        alpha += weight;
        for (int c = 0; c < 3; c++) colour[c] += weight * source[c];
    }
    Layer mixed = multiplied(image + channels * pixel, channels);
    for (int c = 0; c < 3; c++) mixed.colour[c] = mixed.colour[c] * (1.f - alpha) + colour[c];
    mixed.kept *= 1.f - alpha;
    store_straight(mixed, image + channels * pixel, channels);
}
