from django.apps import AppConfig


class LeaderboardsConfig(AppConfig):
    name = "affectboard.leaderboards"

    def ready(self) -> None:
        from . import rebuilding  # noqa: F401  (connects its receivers)
