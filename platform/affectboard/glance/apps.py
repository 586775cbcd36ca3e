from django.apps import AppConfig


class GlanceConfig(AppConfig):
    name = "affectboard.glance"

    def ready(self) -> None:
        from . import jobs  # noqa: F401  (connects its receiver)
