"""The `affectboard-admin` command."""

import atexit
import gc
import os
import sys

from affectboard_client.output import write_any_script


def main() -> None:
    write_any_script()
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
    execute_from_command_line(sys.argv)


if __name__ == "__main__":
    main()
