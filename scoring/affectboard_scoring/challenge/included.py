"""What comes with the package, and what does not."""

from pathlib import Path

FIXTURES = Path(__file__).parent / "fixtures"
INSTALL_HINT = 'Training needs the extra "baselines". In a checkout, run: pip install -c constraints.txt ".[baselines]"'


def challenge_folder(folder: Path) -> Path:
    """The name of a shipped definition stands for its folder, unless a folder of that name is at hand."""
    shipped = FIXTURES / folder
    return (
        shipped
        if not (folder / "challenge.toml").exists() and (shipped / "challenge.toml").exists()
        else folder
    )
