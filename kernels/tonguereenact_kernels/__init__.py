"""Splat and pixel kernels: a plain torch reference and a fast CPU version, side by side."""
