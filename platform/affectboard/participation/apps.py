from django.apps import AppConfig


class ParticipationConfig(AppConfig):
    name = "affectboard.participation"

    def ready(self) -> None:
        from . import identity, opening  # noqa: F401  (connects their receivers)
