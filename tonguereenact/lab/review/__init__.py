"""The page on which a person checks a run's labels, or rates a study's frames."""
