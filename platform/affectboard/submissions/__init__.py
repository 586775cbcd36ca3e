"""The way of a prediction file: check, record, score."""
