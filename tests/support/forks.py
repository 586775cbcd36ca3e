"""Run `affectboard-admin` in a new process that has its libraries imported already.

The tests run about a hundred commands, and importing takes most of the time of each.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

# None of these reads a setting when it is imported.
_LIBRARIES = """
affectboard_baselines.console affectboard_baselines.systems affectboard_scoring.challenge.folder
anyascii celery.app.base celery.app.task celery.app.amqp celery.worker.worker cryptography.fernet
cryptography.x509 django.contrib.auth.hashers django.core.management.commands.migrate
django.db.backends.sqlite3.base django.db.models django.forms django.http
django.template.defaulttags django.urls django.views.generic environ fido2.server filelock httpx
icalendar jwt markdown_it PIL.Image pyarrow.compute pyarrow.csv pydantic.fields pydantic.main
regex requests rich.table
""".split()
_SERVER = multiprocessing.get_context("forkserver")
_SERVER.set_forkserver_preload([__name__, *_LIBRARIES])


def run_admin(arguments, environment):
    """As `subprocess.run` with captured text."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        process = _SERVER.Process(target=_admin, args=(arguments, environment, outputs))
        process.start()
        process.join()
        texts = [path.read_text() for path in outputs]
    return subprocess.CompletedProcess(arguments, process.exitcode, *texts)


def _admin(arguments, environment, outputs):
    from django.conf import settings

    from affectboard.admin_cli import main

    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    assert not settings.configured, "a library above has read the settings of the tests"
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["affectboard-admin", *arguments]
    main()
