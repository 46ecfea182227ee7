"""The page on which a person accepts, rejects and corrects a run's labels."""
