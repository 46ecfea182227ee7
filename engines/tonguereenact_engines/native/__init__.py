"""A stage's ONNX export, compiled to one function of machine code for this processor.

`lowering` turns operators into `tensors`, `schedule` fuses them and lays them out in memory, `loops` writes a
kernel for each that is stored, and `program` joins the kernels. LLVM, which comes with numba, does the rest.
"""
