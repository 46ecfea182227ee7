"""Where live frames and sound come from."""
