import warnings
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.core.wsgi import get_wsgi_application
from django.db import connection
from gunicorn.app.base import BaseApplication

from ....server.children import MAY_FORK, stop_with_supervisor
from ....server.memory import limit_memory, preload
from ....server.turns import InTurns
from ....server.web_worker import WebWorker, make_room_for_connections, run_here
from ...base import SiteCommand


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, options: dict[str, object]) -> None:
        self.options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def run(self) -> None:
        if MAY_FORK:
            super().run()
        else:
            run_here(self)

    def load(self) -> Any:
        application = InTurns(get_wsgi_application(), settings.WEB_THREADS)
        preload()
        return application


class Command(SiteCommand):
    help = "Run the web server alone."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--bind", default="127.0.0.1:8000", help="address and port (default: 127.0.0.1:8000)"
        )
        parser.add_argument(
            "--workers", type=int, default=2, help="processes (default: 2; always 1 on macOS)"
        )

    def handle(self, *args: Any, bind: str, workers: int, **options: Any) -> None:
        limit_memory()
        stop_with_supervisor()
        connection.close()
        warnings.filterwarnings("ignore", r"This process .* is multi-threaded")
        Server(
            {
                "bind": bind,
                "proc_name": "affectboard",
                "workers": workers,
                "worker_class": WebWorker,
                "worker_connections": make_room_for_connections(settings.WEB_THREADS),
                "threads": settings.WEB_THREADS,
                "preload_app": True,
                "graceful_timeout": 8,
                "loglevel": "warning",
                "control_socket_disable": True,
                "forwarded_allow_ips": "",  # AFFECTBOARD_PROXIES decides which headers are believed
            }
        ).run()
