"""From a camera frame to one face's pose and expression."""
