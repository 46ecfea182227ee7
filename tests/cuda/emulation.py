"""CUDA C compiled for the CPU, so that kernels are tested with no GPU. A block's threads run in turn."""

import ctypes
import re
import subprocess
import tempfile
from pathlib import Path

from tonguereenact_kernels.cuda.nvrtc import c_arguments, whole_source

SHIM = r"""
#include <math.h>
#include <ucontext.h>
#include <functional>
#include <utility>
#define __device__
#define __global__
#define __shared__ static
#define __launch_bounds__(threads)
static struct { unsigned x; } blockIdx, threadIdx;
static inline int min(int a, int b) { return a < b ? a : b; }
static inline int max(int a, int b) { return a > b ? a : b; }
static inline float rsqrtf(float x) { return 1 / sqrtf(x); }
static inline void atomicAdd(float* total, float term) { *total += term; }

// Where threads meet, each is a coroutine, and a barrier hands over to the next.
static ucontext_t scheduler, contexts[1024];
static char stacks[1024][1 << 17];
static std::function<void()> thread_body;
static bool running;
static void __syncthreads() { swapcontext(&contexts[threadIdx.x], &scheduler); }
static float __shfl_xor_sync(unsigned, float own, int partner) {
    static float offered[1024];
    offered[threadIdx.x] = own;
    __syncthreads();
    float taken = offered[threadIdx.x ^ partner];
    __syncthreads();
    return taken;
}
static void run_together(int threads) {
    for (int thread = 0; thread < threads; thread++) {
        getcontext(&contexts[thread]);
        contexts[thread].uc_stack = {stacks[thread], 0, sizeof stacks[thread]};
        contexts[thread].uc_link = &scheduler;
        makecontext(&contexts[thread], [] { thread_body(), running = false; }, 0);
    }
    for (running = true; running;)
        for (threadIdx.x = 0; threadIdx.x < threads; threadIdx.x++)
            swapcontext(&scheduler, &contexts[threadIdx.x]);
}

template <class... Arguments, size_t... N>
void run(void (*kernel)(Arguments...), int blocks, int threads, void** values, std::index_sequence<N...>) {
    thread_body = [=] { kernel(*(Arguments*)values[N]...); };
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++)
        if (THREADS_MEET) run_together(threads);
        else for (threadIdx.x = 0; threadIdx.x < threads; threadIdx.x++) kernel(*(Arguments*)values[N]...);
}
template <class... Arguments>
void run(void (*kernel)(Arguments...), int blocks, int threads, void** values) {
    run(kernel, blocks, threads, values, std::index_sequence_for<Arguments...>());
}
"""


class EmulatedKernels:
    def __init__(self, source):
        entries = [
            f'extern "C" void run_{name}(int blocks, void** values) {{ run({name}, blocks, BLOCK, values); }}'
            for name in re.findall(r"KERNEL (\w+)\(", source)
        ]
        with tempfile.TemporaryDirectory() as folder:
            library = Path(folder) / "kernels.so"
            command = ["g++", "-x", "c++", "-std=c++17", "-O0", "-w", "-shared", "-fPIC", "-o", library, "-"]
            command.append(f"-DTHREADS_MEET={int('across_lanes<' in source)}")
            subprocess.run(
                command, input="\n".join([SHIM, whole_source(source), *entries]).encode(), check=True
            )
            self._library = ctypes.CDLL(str(library))

    def launch(self, name, blocks, *arguments):
        values = c_arguments(arguments)
        addresses = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
        getattr(self._library, f"run_{name}")(blocks, addresses)
