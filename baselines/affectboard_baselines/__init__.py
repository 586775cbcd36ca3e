"""The reference systems."""

INSTALL_HINT = (
    'Training needs the extra "baselines". '
    'In a checkout, run: pip install -c constraints.txt ".[baselines]"'
)
SCORES_FILE = "scores.npz"  # a run's soft scores, those for the test items too
