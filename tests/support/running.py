"""A real site in processes of its own, driven as its operator and its users would."""

import csv
import io
import os
import re
import signal
import subprocess
import sys

import httpx
import psutil

from .databases import empty_database
from .forks import run_admin
from .services import free_port, wait_for

ADMIN = [sys.executable, "-m", "affectboard.admin_cli"]
_CONFIGURING = (
    "AFFECTBOARD_",
    "EMAIL_",
    "DATABASE_URL",
    "CELERY_BROKER_URL",
    "SECRET_KEY",
    "DJANGO_",
    "AWS_",
)


class Site:
    def __init__(self, home, command=ADMIN, **environment):
        self.home, self.command, self.port = home, command, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(_CONFIGURING)
        }
        self.environment = inherited | {
            "AFFECTBOARD_HOME": str(home),
            "AFFECTBOARD_URL": self.url,
            "AFFECTBOARD_BACKUPS": "off",  # one would begin after ten minutes, in a timing too
            **environment,
        }
        self.log_path = home.with_name(f"{home.name}.log")
        self.started = []
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
        self.http = httpx.Client(base_url=f"{self.url}/api/v1", timeout=90, limits=limits)

    def admin(self, *arguments, ok=True):
        words = list(map(str, arguments))
        if self.command == ADMIN and self.environment.get("PYTHONPATH") == os.getenv("PYTHONPATH"):
            done = run_admin(words, self.environment)
        else:
            done = subprocess.run(
                [*self.command, *words], env=self.environment, capture_output=True, text=True
            )
        assert (done.returncode == 0) == ok, done.stdout + done.stderr
        return done.stdout if ok else done.stderr

    def python(self, code):
        """Run code with the site's own settings, and return what it prints."""
        prepare = "from affectboard.cli.base import prepare_database; prepare_database()"
        return self.admin("shell", "--verbosity=0", "--command", f"{prepare}\n{code}").strip()

    def spawn(self, *arguments):
        with self.log_path.open("a") as log:
            self.started.append(
                subprocess.Popen(
                    [*self.command, *arguments],
                    env=self.environment,
                    stdout=log,
                    stderr=log,
                    cwd=self.home.parent,
                )
            )
        return self.started[-1]

    def serve(self, command="serve"):
        self.supervisor = self.spawn(command, "--port", str(self.port))
        self.wait_until_up()
        return self

    def wait_until_up(self, queue="scoring"):
        def up():
            assert all(process.poll() is None for process in self.started[-1:]), self.log
            try:
                return queue in self.http.get(f"{self.url}/readyz").json().get(
                    "queues_with_workers", []
                )
            except httpx.TransportError:
                return False

        wait_for(up, 90, "the site", pause=0.1)

    @property
    def log(self):
        return self.log_path.read_text()

    def processes(self, word=""):
        """Those that this object started, and their descendants."""
        roots = [psutil.Process(process.pid) for process in self.started if process.poll() is None]
        found = []
        for process in [
            *roots,
            *(child for root in roots for child in root.children(recursive=True)),
        ]:
            try:
                if word in " ".join(process.cmdline()):
                    found.append(process)
            except psutil.Error:
                continue
        return found

    def stop(self):
        for process in self.started:
            process.send_signal(signal.SIGTERM)
        for process in self.started:
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()
        self.started = []

    def migrated(self):
        """Spares a new home on SQLite its migrations."""
        on_sqlite = "DATABASE_URL" not in self.environment
        if on_sqlite and self.command == ADMIN and not self.home.exists():
            self.home.mkdir(mode=0o700, parents=True)
            (self.home / "database.sqlite3").write_bytes(empty_database())
        return self

    def __enter__(self):
        return self.migrated()

    def __exit__(self, *_):
        self.stop()
        self.http.close()

    def enrol(self, slug, teams):
        """One token for each of that many teams."""
        roster = self.home.with_name("roster.csv")
        roster.write_text(
            "email,name,team\n"
            + "".join(f"p{n}@example.org,Person {n},Team {n}\n" for n in range(teams))
        )
        return [
            row["token"]
            for row in csv.DictReader(io.StringIO(self.admin("enrol", slug, roster, "--tokens")))
        ]

    def get(self, path, token=None, **query):
        return self.http.get(path, params=query, headers=bearer(token))

    def submit(self, token, slug, track, data, **fields):
        path = f"/challenges/{slug}/tracks/{track}/submissions"
        return self.http.post(
            path, files={"file": ("run.csv", data)}, data=fields, headers=bearer(token)
        )

    def outcome(self, token, submission_id, seconds=60):
        def finished():
            reply = self.get(f"/submissions/{submission_id}", token, wait=2).json()
            return reply.get("status") not in (None, "queued") and reply

        return wait_for(finished, seconds, f"submission {submission_id}")

    def entries(self, slug, track):
        return self.get(f"/challenges/{slug}/tracks/{track}/leaderboard").json()["entries"]

    def mailed_link(self, address, containing):
        def link():
            mails = [mail for mail in self.log.split("-" * 79) if f"To: {address}" in mail]
            return [
                url
                for mail in mails
                for url in re.findall(r"http://\S+", mail)
                if containing in url
            ]

        return wait_for(link, what=f"a mail to {address}")[-1]


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}
