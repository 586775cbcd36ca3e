from .roles import ALL

ROWS = [
    ("manual", "GET", None, ALL),
    ("manual_page", "GET", "manual's page", ALL),
    ("manual_picture", "GET", "manual's picture", ALL),
]


def things(scene):
    return {"manual's page": {"name": "rules"}, "manual's picture": {"name": "upload.png"}}
