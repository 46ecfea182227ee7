"""The driver's tongue and teeth, found in the camera frame and synthesised on the avatar."""
