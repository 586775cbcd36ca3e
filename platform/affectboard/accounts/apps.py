from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "affectboard.accounts"

    def ready(self) -> None:
        from . import addresses, tokens  # noqa: F401  (connects their receivers)
