from affectboard.questions import announcing, asking

from .roles import ALL, ORGANIZER, OWNERS, SIGNED_IN

ROWS = [
    ("questions", "GET", None, ALL),
    ("question", "GET", "public question", ALL),
    ("question", "POST", "public question", SIGNED_IN),
    *(("question", method, "private question", OWNERS) for method in ("GET", "POST")),
    *(
        (name, method, None, SIGNED_IN)
        for name in ("question_ask", "mail_choices")
        for method in ("GET", "POST")
    ),
    ("console_mark_question", "POST", "public question", ORGANIZER),
    ("console_mark_reply", "POST", "reply", ORGANIZER),
    *(("console_announcement", method, "announcement", ORGANIZER) for method in ("GET", "POST")),
    ("console_announcement_withdraw", "POST", "announcement", ORGANIZER),
]


def things(scene):
    world, member = scene.world, scene.people["member"]
    public = asking.ask(member, world.challenge, "In public?", "Text", private=False)
    announcing.announce(world.organizer, world.challenge, "News", "Text", mail=False)
    return {
        "public question": public,
        "private question": asking.ask(member, world.challenge, "Alone?", "Text", private=True),
        "reply": asking.reply(world.organizer, world.challenge, public.pk, "Yes"),
        "announcement": world.challenge.announcements.first(),
    }
