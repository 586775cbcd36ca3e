from django.apps import AppConfig


class DraftingConfig(AppConfig):
    name = "affectboard.drafting"

    def ready(self) -> None:
        from . import starts  # noqa: F401  (connects its receivers)
