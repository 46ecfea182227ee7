"""Where live frames and sound go."""
