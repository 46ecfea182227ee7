"""Training the `paper` preset, on the same loop and bootstrapping as the shipped networks."""
