from django.apps import AppConfig
from django.urls import register_converter
from django.urls.converters import StringConverter


class FileName(StringConverter):
    regex = r"[\w.-]+"


class WebConfig(AppConfig):
    name = "affectboard.web"

    def ready(self) -> None:
        register_converter(FileName, "file")
