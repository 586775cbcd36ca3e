"""The addresses of a challenge's own pages, and of their editor."""

from django.urls import URLPattern, path

from ..console import website as editor
from ..pages import website

of_challenge: list[URLPattern] = [
    path("pages/<slug:page>/", website.page, name="website_page"),
    path("pictures/<str:name>", website.picture, name="website_picture"),
    path("dates.ics", website.calendar, name="website_calendar"),
    path("console/website/", editor.website, name="console_website"),
    path("console/website/description/", editor.description, name="console_website_description"),
    path("console/website/new/", editor.page, name="console_website_new"),
    path("console/website/<int:pk>/", editor.page, name="console_website_page"),
    path(
        "console/website/<int:pk>/before/<int:before>/",
        editor.move_page,
        name="console_website_move",
    ),
    path("console/website/<int:pk>/remove/", editor.remove_page, name="console_website_remove"),
    path("console/pictures/", editor.pictures, name="console_pictures"),
    path("console/pictures/<int:pk>/remove/", editor.drop_picture, name="console_pictures_remove"),
]
of_site: list[URLPattern] = []
