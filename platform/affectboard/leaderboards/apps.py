from django.apps import AppConfig


class LeaderboardsConfig(AppConfig):
    name = "affectboard.leaderboards"

    def ready(self) -> None:
        from . import ranking  # noqa: F401  (connects its receivers)
