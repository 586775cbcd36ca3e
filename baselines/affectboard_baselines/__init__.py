"""The reference systems."""

INSTALL_HINT = (
    'Training needs the extra "baselines". '
    'In a checkout, run: pip install -c constraints.txt ".[baselines]"'
)
