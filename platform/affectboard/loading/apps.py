from django.apps import AppConfig


class LoadingConfig(AppConfig):
    name = "affectboard.loading"
    label = "organizing"  # the stored tables and migrations go by it

    def ready(self) -> None:
        from . import uploads  # noqa: F401  (connects its receiver)
