from django.apps import AppConfig


class OrganizingConfig(AppConfig):
    name = "affectboard.organizing"

    def ready(self) -> None:
        from . import uploads  # noqa: F401  (connects its receiver)
