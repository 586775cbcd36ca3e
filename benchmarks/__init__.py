"""Speed, as ratios to stated baselines measured in the same run.

`python -m benchmarks [NAME...]` runs them.
"""
