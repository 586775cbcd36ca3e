"""The definitions and the manual that come with the package."""

from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).parents[1]


def included_folder(name: Literal["fixtures", "docs"]) -> Path:
    """A folder at the top of a checkout, which a wheel carries inside this package."""
    in_wheel = _PACKAGE / "included" / name
    return in_wheel if in_wheel.is_dir() else _PACKAGE.parents[1] / name


FIXTURES = included_folder("fixtures")


def challenge_folder(folder: Path) -> Path:
    """The name of an included definition stands for its folder, unless a folder has that name."""
    included = FIXTURES / folder
    if (included / "challenge.toml").exists() and not (folder / "challenge.toml").exists():
        return included
    return folder
