"""The addresses of questions, answers and announcements."""

from django.urls import URLPattern, path

from ..console import announcements
from ..console.questions import mark_question, mark_reply
from ..pages import questions

of_challenge = [
    path("questions/", questions.questions, name="questions"),
    path("questions/ask/", questions.ask, name="question_ask"),
    path("questions/<int:pk>/", questions.question, name="question"),
    path("mail/", questions.mail_choices, name="mail_choices"),
    path("console/questions/<int:pk>/", mark_question, name="console_mark_question"),
    path("console/replies/<int:pk>/", mark_reply, name="console_mark_reply"),
    path("console/announcements/", announcements.announcements, name="console_announcements"),
    path("console/announcements/<int:pk>/", announcements.edit, name="console_announcement"),
    path(
        "console/announcements/<int:pk>/withdraw/",
        announcements.withdraw,
        name="console_announcement_withdraw",
    ),
]
of_site: list[URLPattern] = []
