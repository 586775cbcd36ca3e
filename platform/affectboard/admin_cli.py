"""The `affectboard-admin` command."""

import atexit
import gc
import os
import sys
from pathlib import Path

from affectboard_client.output import version_line, write_any_script

_HELP = """\
Usage: {program} COMMAND [ARGS]...

  Run a site. Its data is in {home}.

Commands:
{commands}

`{program} COMMAND --help` describes one. Django's own commands work too."""


def main() -> None:
    write_any_script()
    if sys.argv[1:] in (["--version"], ["version"]):  # Django would give its own
        print(version_line())
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "affectboard.settings"
    # pyarrow's own allocator keeps memory for each thread, and the web server has many.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Its idle threads spin, and the products here are small.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # What starting makes is never garbage, and looking through it takes a quarter of the time.
    gc.disable()
    import django
    from django.core.management import execute_from_command_line

    django.setup()
    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)
    if sys.argv[1:] in ([], ["help"], ["--help"], ["-h"]):
        print(_help())
    else:
        execute_from_command_line(sys.argv)


def _help() -> str:
    """Django's list has no descriptions, and hides our commands among such as `flush`."""
    from django.conf import settings
    from django.core.management import get_commands, load_command_class

    lines = [
        f"  {name:<18}{load_command_class(app, name).help.split('. ')[0].rstrip('.')}."
        for name, app in sorted(get_commands().items())
        if app.startswith("affectboard.")
    ]
    program = Path(sys.argv[0]).name
    return _HELP.format(program=program, home=settings.HOME, commands="\n".join(lines))


if __name__ == "__main__":
    main()
