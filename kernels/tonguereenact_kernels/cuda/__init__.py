"""The kernels for a GPU, compiled on first use with NVRTC."""
