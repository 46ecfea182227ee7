"""What `bench` holds the speed against: the paper's recipe above it, and the hardware's floor below."""
