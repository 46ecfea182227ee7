"""Measuring the product on portraits, clips and masks."""
