"""The changes that organizers make to teams and to their own circle."""

from affectboard.participation import organizers, rulings

from .roles import ORGANIZER

ROWS = [
    # An organizer is led on to the console.
    *(("organizer_invitation", one, None, {"unsigned", "organizer"}) for one in ("GET", "POST")),
    ("console_withdraw_invitation", "POST", "invitation to organize", ORGANIZER),
    *(("console_team_member", method, "member", ORGANIZER) for method in ("GET", "POST")),
    ("console_withdraw_grant", "POST", "grant", ORGANIZER),
]


def things(scene):
    world, member = scene.world, scene.people["member"]
    team = world.team(member)
    rulings.grant_attempts(world.organizer, team, world.phase(), None, 1, "A fault of ours")
    invitee = scene.people["unsigned"].email
    return {
        "invitation to organize": organizers.invite_organizer(
            world.organizer, world.challenge, invitee
        ),
        "member": {"pk": team.pk, "person": member.pk},
        "grant": team.rulings.get(),
    }
