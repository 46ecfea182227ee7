"""Training the matting refiner, on composites whose alpha is known."""
