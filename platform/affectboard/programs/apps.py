from django.apps import AppConfig


class ProgramsConfig(AppConfig):
    name = "affectboard.programs"

    def ready(self) -> None:
        from . import turns, zips  # noqa: F401  (they connect their receivers)
