from dataclasses import fields

import pytest

from affectboard_scoring.sandbox import Limits, Program


@pytest.fixture
def run(engine, image, tmp_path):
    """Runs a command or a shell's script. `run.files` then holds what came back."""

    def run(command, **given):
        limits = {one.name: given.pop(one.name) for one in fields(Limits) if one.name in given}
        command = ["sh", "-c", command] if isinstance(command, str) else command
        program = Program(image, command, limits=Limits(**{"seconds": 60, **limits}), **given)
        output = tmp_path / "output"
        ended = engine.run(program, output)
        found = (path for path in output.rglob("*") if path.is_symlink() or not path.is_dir())
        run.files = {str(path.relative_to(output)): path.read_bytes() for path in found}
        return ended

    return run
