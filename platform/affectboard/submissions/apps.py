from django.apps import AppConfig


class SubmissionsConfig(AppConfig):
    name = "affectboard.submissions"

    def ready(self) -> None:
        from . import scorer_calls, staging  # noqa: F401  (connects their receivers)
