from django.apps import AppConfig


class ErrandsConfig(AppConfig):
    name = "affectboard.errands"

    def ready(self) -> None:
        from . import asking  # noqa: F401  (connects its receivers)
