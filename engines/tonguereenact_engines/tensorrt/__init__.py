"""Networks as FP16 TensorRT engines."""
