"""The addresses of the changes that organizers make to teams and to their own circle."""

from django.urls import URLPattern, path

from ..console import members, people
from ..pages import organizing

of_challenge: list[URLPattern] = [
    path("organize/", organizing.invitation, name="organizer_invitation"),
    path(
        "console/organizers/invited/<int:pk>/withdraw/",
        people.withdraw_invitation,
        name="console_withdraw_invitation",
    ),
    path(
        "console/teams/<int:pk>/members/<int:person>/", members.member, name="console_team_member"
    ),
    path(
        "console/grants/<int:pk>/withdraw/", members.withdraw_grant, name="console_withdraw_grant"
    ),
]
of_site: list[URLPattern] = []
