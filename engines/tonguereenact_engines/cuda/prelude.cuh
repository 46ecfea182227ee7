// What the generated kernels share. A block of BLOCK threads computes BLOCK / LANES elements, and each
// element's LANES threads share out the steps of its loops.

struct Sum {
    static constexpr float none = 0.f;
    static __device__ float of(float a, float b) { return a + b; }
};

struct Max {
    static constexpr float none = -3.402823466e38f;
    static __device__ float of(float a, float b) { return fmaxf(a, b); }
};

struct Min {
    static constexpr float none = 3.402823466e38f;
    static __device__ float of(float a, float b) { return fminf(a, b); }
};

// The whole block must call this. Every lane gets its element's result.
template <class Operation, int LANES>
__device__ float across_lanes(float own, float* shared) {
    constexpr int elements = BLOCK / LANES, row = elements > 32 ? elements : 32;
    for (int partner = 16; partner >= elements; partner /= 2)
        own = Operation::of(own, __shfl_xor_sync(~0u, own, partner));
    shared[threadIdx.x] = own;
    __syncthreads();
    float total = Operation::none;
    for (int start = 0; start < BLOCK; start += row)
        total = Operation::of(total, shared[start + threadIdx.x % row]);
    __syncthreads();
    return total;
}

__device__ inline float bilinear(float a, float b, float c, float d, float down, float across) {
    float top = a + (b - a) * across, bottom = c + (d - c) * across;
    return top + (bottom - top) * down;
}
