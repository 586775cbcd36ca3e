"""The reference systems."""

import sys
from importlib.util import find_spec
from pathlib import Path

INSTALL_HINT = (
    'Training needs the extra "baselines". '
    'In a checkout, run: pip install -c constraints.txt -e ".[baselines]"'
)
KIT_FILE = "starter-kit.zip"  # a run as a code submission
SCORES_FILE = "scores.npz"  # a run's soft scores, those for the test items too


def can_train() -> bool:
    """Whether the extra "baselines" is installed. This imports none of it."""
    return all(find_spec(package) for package in ("safetensors", "torch", "opensmile"))


def install_note() -> str:
    """Why the extra is missing, if a checkout's install.py is at work on it or has failed."""
    try:
        return "" if can_train() else Path(sys.prefix, "without-baselines.txt").read_text()
    except FileNotFoundError:
        return ""
