from .roles import ORGANIZER

ROWS = [
    ("console_ending", "GET", None, ORGANIZER),
    ("console_ending_site", "GET", None, ORGANIZER),
    ("console_ending_copy", "POST", None, ORGANIZER),
    ("console_ending_delete", "POST", None, ORGANIZER),
]


def things(scene):
    return {}
