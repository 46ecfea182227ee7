"""A stage's graph, written as a short run of CUDA kernels.

A frame is thousands of small operators, so on a GPU its time is the number of launches. torch.compile would
fuse them too, but needs Triton and a C compiler, which most streamers' computers lack; this needs only NVRTC.
"""
