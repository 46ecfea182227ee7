// Stands before every kernel's source, after BLOCK is defined.

#define KERNEL extern "C" __global__ void __launch_bounds__(BLOCK)

typedef unsigned char byte;

// Every kernel starts with this. From Hopper on, it is launched while the one before still runs.
__device__ inline void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}
