from django.core.files.uploadedfile import SimpleUploadedFile

from affectboard.website import editing, pictures
from tests.support.pictures import png

from .roles import ALL, ORGANIZER

ROWS = [
    ("website_page", "GET", "page's address", ALL),
    ("website_picture", "GET", "picture's address", ALL),
    ("website_calendar", "GET", None, ALL),
    ("console_website", "GET", None, ORGANIZER),
    ("console_website", "POST", None, ORGANIZER),
    ("console_website_description", "GET", None, ORGANIZER),
    ("console_website_description", "POST", None, ORGANIZER),
    ("console_website_new", "POST", None, ORGANIZER),
    ("console_website_page", "GET", "page", ORGANIZER),
    ("console_website_page", "POST", "page", ORGANIZER),
    ("console_website_move", "POST", "two pages", ORGANIZER),
    ("console_website_remove", "POST", "page", ORGANIZER),
    ("console_pictures", "GET", None, ORGANIZER),
    ("console_pictures", "POST", None, ORGANIZER),
    ("console_pictures_remove", "POST", "picture", ORGANIZER),
]


def things(scene):
    organizer, challenge = scene.world.organizer, scene.world.challenge
    for title in ("First", "Second"):
        editing.edit_page(organizer, challenge, None, title=title, text="Some words.")
    pictures.add_picture(organizer, challenge, SimpleUploadedFile("own.png", png()))
    first, second = challenge.pages.filter(title__in=("First", "Second"))
    picture = challenge.pictures.get(path="own.png")
    return {
        "page": first,
        "page's address": {"page": first.slug},
        "two pages": {"pk": second.pk, "before": first.pk},
        "picture": picture,
        "picture's address": {"name": picture.name},
    }
