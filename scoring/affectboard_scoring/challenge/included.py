"""The definitions that come with the package."""

from pathlib import Path

FIXTURES = Path(__file__).parent / "fixtures"


def challenge_folder(folder: Path) -> Path:
    """The name of an included definition stands for its folder, unless a folder has that name."""
    included = FIXTURES / folder
    if (included / "challenge.toml").exists() and not (folder / "challenge.toml").exists():
        return included
    return folder
