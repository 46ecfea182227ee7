"""Making the shipped weights: rendered mouths on generated faces, and the two trainers."""
