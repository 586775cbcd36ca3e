"""The addresses of the data at a glance."""

from django.urls import URLPattern, path

from ..console.glance import try_glance_again
from ..pages import glance, glance_items

of_challenge: list[URLPattern] = [
    path("glance/", glance.glance, name="data_glance"),
    path("tracks/<slug:track>/glance/", glance.glance, name="data_glance_of"),
    path("glance/<int:pk>/<int:number>/", glance_items.item, name="data_item"),
    path(
        "glance/<int:pk>/<int:number>/<slug:media>", glance_items.item_file, name="data_item_file"
    ),
    path("console/glance/again/", try_glance_again, name="console_glance_again"),
]
of_site: list[URLPattern] = []
