"""Trains the reader on our own avatars, whose face values are known."""
