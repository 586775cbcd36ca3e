"""Turn an included definition into one for synthetic stand-in data."""

import shutil
import tomllib
from pathlib import Path
from typing import Any

import tomli_w

from affectboard_scoring.challenge.included import FIXTURES


def included_definition(name: str) -> dict[str, Any]:
    return tomllib.loads((FIXTURES / name / "challenge.toml").read_text())


def write_stand_in(folder: Path, included: str, slug: str, title: str, description: str) -> None:
    definition = included_definition(included)
    definition.update(slug=slug, title=title, licence_mode="online")
    for track in definition["tracks"]:
        del track["published"]  # those figures belong to the real corpus
    (folder / "challenge.toml").write_text(tomli_w.dumps(definition))
    shutil.copyfile(FIXTURES / "demo" / description, folder / "README.md")
    shutil.copyfile(FIXTURES / "demo" / "EULA.md", folder / "EULA.md")
