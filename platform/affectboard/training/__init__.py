"""Baseline runs. Only `work` loads the code that trains."""
