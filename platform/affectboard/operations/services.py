"""The doctor's checks of what the site needs around it. An error means that the check failed."""

import os
import socket
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
from django.conf import settings
from django.core.mail import get_connection, send_mail
from django.db import Error, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from .. import home
from ..celery import CONTAINER_QUEUES, app
from ..runtime import containers, disk, storage
from ..runtime.errors import Unavailable
from ..runtime.models import RateWindow, Worker
from .findings import Finding, Level, place

_SECONDS = 5
_LITTLE_ROOM = 1_000_000_000


def database() -> Iterator[Finding]:
    given = connection.settings_dict
    if connection.vendor == "sqlite":
        where = f"SQLite in {given['NAME']}"
    else:
        where = f"PostgreSQL at {given['HOST'] or 'this machine'}"
    start = "Start the site, which does that. If it runs already, give this command its settings."
    if connection.vendor == "sqlite" and not Path(given["NAME"]).exists():
        yield Finding(Level.PROBLEM, f"{where} has not been made yet.", start)
        return
    executor = MigrationExecutor(connection)
    loader = executor.loader
    if any(
        app in loader.migrated_apps and (app, name) not in loader.disk_migrations
        for app, name in loader.applied_migrations
    ):
        text = f"{where} was upgraded by a newer Affectboard."
        yield Finding(Level.PROBLEM, text, "Upgrade Affectboard on this machine.")
    elif executor.migration_plan(loader.graph.leaf_nodes()):
        yield Finding(Level.PROBLEM, f"The tables of {where} must be made or upgraded.", start)
    else:
        RateWindow.objects.create(key=uuid.uuid4().hex, ends_at=timezone.now()).delete()
        yield Finding(Level.OK, f"{where} can be written, and its tables are up to date.")


def broker() -> Iterator[Finding]:
    if settings.BROKER_URL.startswith("filesystem"):
        probe = settings.HOME / f"queue/messages/{uuid.uuid4().hex}.partial"
        probe.touch()
        probe.unlink()
        yield Finding(Level.OK, "The folder of messages can be written.")
        return
    with app.connection_for_write(connect_timeout=_SECONDS) as link:
        link.ensure_connection(max_retries=0)
        link.channel().close()
    yield Finding(Level.OK, f"{place(settings.BROKER_URL) or 'Its socket'} answers.")


def stored_files() -> Iterator[Finding]:
    storage.require_reachable()
    name = f"{storage.CACHE}doctor-{uuid.uuid4().hex}"
    try:
        storage.put(name, name.encode())
    except Unavailable as refusal:
        raise OSError(refusal.__cause__) from None
    try:
        if storage.read(name) != name.encode():
            raise OSError("A file came back changed")
    finally:
        deleted = storage.discard(name)
    if not deleted:
        raise OSError("A file could not be deleted")
    where = os.environ.get("AFFECTBOARD_STORAGE_URL") or settings.HOME / home.FILES
    yield Finding(Level.OK, f"A file was written to {where}, read and deleted.")


def mail(to: str | None) -> Iterator[Finding]:
    if settings.MAIL_IS_PRINTED:
        yield Finding(
            Level.WARNING if _is_local() else Level.PROBLEM,
            "Mail is only printed, so nobody gets the link that confirms their address.",
            "Before you invite anyone, set EMAIL_URL to smtp+tls://USER:PASSWORD@HOST:587.",
        )
        return
    server = f"{settings.EMAIL_HOST}:{settings.EMAIL_PORT or 25}"
    with get_connection(timeout=_SECONDS) as link:
        if to:
            text = f"{settings.SITE_URL} can send mail."
            send_mail("[Affectboard] A test", text, None, [to], connection=link)
    if to:
        yield Finding(Level.OK, f"{server} took a mail to {to}. See whether it arrives.")
    else:
        yield Finding(Level.OK, f"{server} lets the site in. Add --mail-to ADDRESS to send a test.")


def disks() -> Iterator[Finding]:
    for folder in disk.own_folders():
        yield room(f"The disk of {folder}", disk.free(folder))


def room(where: str, free: int) -> Finding:
    text = f"{where} has {disk.in_words(free)} free."
    remedy = "Enlarge it, move the backups to another disk, or stop the site and empty its cache/."
    if free < disk.RESERVE:
        return Finding(Level.PROBLEM, f"{text} Uploads are refused.", remedy)
    return Finding(Level.WARNING, text, remedy) if free < _LITTLE_ROOM else Finding(Level.OK, text)


def engine() -> Iterator[Finding]:
    if not settings.ENGINE:
        yield Finding(Level.SKIPPED, "None is named. Only teams' code and own scorers need one.")
        return
    machines = set()
    with suppress(Error):
        machines = {one.machine for one in Worker.alive() if {*one.queues} & {*CONTAINER_QUEUES}}
    if machines and socket.gethostname() not in machines:
        text = f"Containers run on {', '.join(sorted(machines))}. Run this command there too."
        yield Finding(Level.SKIPPED, text)
    elif problems := containers.check_engine():
        yield from (Finding(Level.PROBLEM, problem) for problem in problems)
    else:
        yield Finding(Level.OK, "It runs each allowed image.")


def address() -> Iterator[Finding]:
    if not (os.environ.get("AFFECTBOARD_URL") or (settings.HOME / home.ADDRESS).exists()):
        remedy = "Start the site with `affectboard-admin serve`, or set AFFECTBOARD_URL."
        yield Finding(Level.PROBLEM, "The site has no address yet.", remedy)
        return
    url = settings.SITE_URL
    with httpx.Client(timeout=_SECONDS, trust_env=not _is_local()) as client:
        ready, front = client.get(f"{url}/readyz"), client.get(f"{url}/")
    if ready.status_code == 503 and '"problem"' in ready.text:
        text = f"{url} answers, but cannot use its {ready.json()['problem']}."
        yield Finding(Level.PROBLEM, text, "Run this command where the web server runs.")
    elif '"queues_with_workers"' not in ready.text:
        raise OSError(f"{url}/readyz gave status {ready.status_code}, and not the site's answer")
    elif front.headers.get("Location") == f"{url}/":
        text = f"{url} redirects to itself."
        yield Finding(Level.PROBLEM, text, "Make your proxy set X-Forwarded-Proto to https.")
    elif _is_local():
        text = f"{url} answers, but only this machine can reach it."
        yield Finding(Level.WARNING, text, "To go public, see docs/deployment.md.")
    elif not url.startswith("https:"):
        text = f"{url} answers, but passwords reach it unencrypted."
        yield Finding(Level.WARNING, text, "Put a proxy with a certificate in front of it.")
    elif not settings.ALLAUTH_TRUSTED_PROXY_COUNT:
        text = f"{url} answers, but all visitors share the proxy's limits on signing in."
        yield Finding(Level.WARNING, text, "Set AFFECTBOARD_PROXIES to 1.")
    else:
        yield Finding(Level.OK, f"{url} answers.")


def _is_local() -> bool:
    return urlsplit(settings.SITE_URL).hostname in ("127.0.0.1", "localhost", "::1")
