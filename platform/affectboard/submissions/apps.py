from django.apps import AppConfig


class SubmissionsConfig(AppConfig):
    name = "affectboard.submissions"

    def ready(self) -> None:
        from . import staging  # noqa: F401  (connects its receiver)
