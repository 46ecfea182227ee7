"""One photo to Gaussians, and motion to posed Gaussians."""
