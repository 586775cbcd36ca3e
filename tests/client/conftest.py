import json

import pytest

from affectboard_client import cli


@pytest.fixture
def affectboard(capsys):
    """Run a command line, and give what it printed; parsed, if it was asked for JSON."""

    def run(*words, code=0):
        ended = cli.run(list(map(str, words)))
        printed = capsys.readouterr()
        assert ended == code, printed
        return json.loads(printed.out) if "--json" in words else printed.out + printed.err

    return run
