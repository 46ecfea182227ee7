"""The frame run from the host: a thread for each branch, and no work for a pass that is skipped."""
