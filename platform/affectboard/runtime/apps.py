from django.apps import AppConfig


class RuntimeConfig(AppConfig):
    name = "affectboard.runtime"
    label = "core"  # the stored tables and migrations go by it
