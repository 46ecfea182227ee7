"""The studio: a web page, and the WHIP and WHEP endpoints behind it."""
