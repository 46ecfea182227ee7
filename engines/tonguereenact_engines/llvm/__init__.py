"""A stage's graph, compiled to one function of machine code for this processor.

`lowering` turns the graph into `tensors`, `schedule` fuses them, `loops` writes a kernel for each that is
stored, and `compiler` joins the kernels. LLVM, which comes with numba, does the rest.
"""
