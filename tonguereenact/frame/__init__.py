"""The frame, written once: its passes, what feeds what, and when each may be skipped."""
