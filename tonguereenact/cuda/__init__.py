"""The frame as one CUDA graph."""
