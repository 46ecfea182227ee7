"""Drawing the Gaussians with gsplat's tile rasteriser, in shapes that a CUDA graph can hold."""
