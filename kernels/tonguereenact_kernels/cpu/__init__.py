"""The kernels for a CPU, on numpy arrays."""
