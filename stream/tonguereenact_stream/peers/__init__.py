"""WebRTC: drivers in, viewers and media servers out."""
