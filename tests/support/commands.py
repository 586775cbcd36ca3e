"""Run a management command in the test's own process."""

import io

from django.core.management import call_command


def command(*arguments):
    call_command(*map(str, arguments), stdout=(out := io.StringIO()))
    return out.getvalue()
