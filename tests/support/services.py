"""Throwaway servers on the loopback address.

`python -m tests.support.services COMMAND` runs a command with them.
"""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from email import message_from_string, policy
from pathlib import Path

import httpx
import psycopg
from aiosmtpd.controller import Controller


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=30, what="", pause=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, (
            f"still waiting after {seconds} s for {what or condition}"
        )
        time.sleep(pause)
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Service:
    stop_signal = signal.SIGTERM
    user = None

    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="affectboard-service-"))
        self.process = None

    def ready(self):
        return listening(self.port)

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(self.command(), cwd=self.folder, user=self.user, **quiet)
        wait_for(self.ready, 180, type(self).__name__)

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait(30)

    def __enter__(self):
        try:
            self.start()
        except AssertionError:  # it never answered, and must not be left running
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)


class Postgres(Service):
    stop_signal = signal.SIGQUIT  # as in a crash: the next start must recover

    def __init__(self):
        super().__init__()
        self.programs = self.find()
        if os.geteuid() == 0:  # PostgreSQL will not run as root
            self.user = "nobody"
            shutil.chown(self.folder, self.user)
        create = [
            self.programs / "initdb",
            "--no-sync",
            "-A",
            "trust",
            "-U",
            "postgres",
            "-E",
            "UTF8",
            "--locale=C.UTF-8",
            "data",
        ]
        subprocess.run(create, cwd=self.folder, user=self.user, check=True, capture_output=True)
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"

    @staticmethod
    def find():
        found = [
            *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))[-1:],
            shutil.which("initdb"),
        ]
        return found[0] and Path(found[0]).resolve().parent

    def command(self):
        return [
            self.programs / "postgres",
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
            "-k",
            "",
        ]

    def ready(self):
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True


class Redis(Service):
    """Keeps nothing on disk, so that a restart empties it."""

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]


class Rabbit(Service):
    """RabbitMQ, which closes a channel soon if a message is not acknowledged."""

    CONSUMER_TIMEOUT = 2

    @staticmethod
    def find():
        debians = Path("/usr/lib/rabbitmq/bin/rabbitmq-server")  # the one on its PATH needs root
        return debians if debians.exists() else shutil.which("rabbitmq-server")

    @property
    def url(self):
        return f"amqp://guest:guest@127.0.0.1:{self.port}//"

    def command(self):
        (self.folder / "rabbitmq.conf").write_text(
            f"listeners.tcp.1 = 127.0.0.1:{self.port}\n"
            f"consumer_timeout = {self.CONSUMER_TIMEOUT * 1000}\n"
        )
        (self.folder / "advanced.config").write_text("[{rabbit, [{channel_tick_interval, 500}]}].")
        settings = {
            "HOME": self.folder,
            "ERL_EPMD_PORT": self.names_port,
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "RABBITMQ_NODENAME": f"test{self.port}@localhost",
            "RABBITMQ_DIST_PORT": free_port(),
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "-kernel inet_dist_use_interface {127,0,0,1}",
            "RABBITMQ_CONFIG_FILE": self.folder / "rabbitmq.conf",
            "RABBITMQ_ADVANCED_CONFIG_FILE": self.folder / "advanced.config",
            "RABBITMQ_ENABLED_PLUGINS_FILE": self.folder / "plugins",
            "RABBITMQ_MNESIA_BASE": self.folder / "data",
            "RABBITMQ_LOG_BASE": self.folder / "log",
        }
        return ["env", *(f"{name}={value}" for name, value in settings.items()), self.find()]

    def start(self):
        # Erlang would start this name server by itself, and leave it running.
        self.names_port = free_port()
        self.names = subprocess.Popen(
            ["epmd", "-address", "127.0.0.1", "-port", str(self.names_port)]
        )
        super().start()

    def stop(self):
        super().stop()
        self.names.terminate()
        self.names.wait()


class Bucket(Service):
    """moto's S3 server."""

    def command(self):
        return [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(self.port)]

    def start(self):
        super().start()
        httpx.put(f"http://127.0.0.1:{self.port}/files").raise_for_status()

    @property
    def environment(self):
        return {
            "AFFECTBOARD_STORAGE_URL": "s3://files/site",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }


class Mailbox:
    """An SMTP server that keeps what it gets."""

    def __init__(self, port, **options):
        self.messages, self.server = [], Controller(self, "127.0.0.1", port, **options)

    def texts_to(self, address):
        mails = (message_from_string(raw, policy=policy.default) for raw in self.messages)
        return [mail.get_content() for mail in mails if mail["To"] == address]

    def link(self, address, containing):
        def links():
            found = re.findall(r"http://\S+", "\n".join(self.texts_to(address)))
            return [url for url in found if containing in url]

        return wait_for(links, what=f"a mail to {address}")[-1]

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(envelope.content.decode())
        return "250 OK"

    def __enter__(self):
        self.server.start()
        return self

    def __exit__(self, *_):
        self.server.stop()


def have_services():
    return bool(Postgres.find() and shutil.which("redis-server"))


if __name__ == "__main__":
    with Postgres() as postgres, Redis() as redis:
        sys.exit(
            subprocess.call(
                sys.argv[1:],
                env=os.environ | {"TEST_DATABASE_URL": postgres.url, "TEST_BROKER_URL": redis.url},
            )
        )
