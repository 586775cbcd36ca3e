from django.apps import AppConfig
from django.urls import register_converter
from django.urls.converters import StringConverter


class FileName(StringConverter):
    regex = r"[\w.-]+"


class CoreConfig(AppConfig):
    name = "affectboard.core"

    def ready(self) -> None:
        register_converter(FileName, "file")
