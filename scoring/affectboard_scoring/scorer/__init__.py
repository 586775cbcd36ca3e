"""Check a file against a manifest, and score it into a report."""
