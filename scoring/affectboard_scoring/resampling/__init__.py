"""Draw a split's groups again and again, and compare entries on those draws."""
