"""The `paper` preset: the full-size networks of section 5.1, which run in plain torch."""
