"""A stage's ONNX export, read once for both compilers.

`reader` walks the model. `elementwise` and `operators` say what each operator means, in the few primitives
that a `backend` supplies and the positions of `indices`. Scheduling and code are each back end's own.
"""
