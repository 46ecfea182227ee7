"""The kernels in plain torch: the definition that the fast ones are tested against."""
