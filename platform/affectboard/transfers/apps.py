from django.apps import AppConfig


class TransfersConfig(AppConfig):
    name = "affectboard.transfers"

    def ready(self) -> None:
        from . import discarding  # noqa: F401  (connects its receiver)
