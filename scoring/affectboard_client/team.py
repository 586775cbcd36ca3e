"""`affectboard team ...`"""

from typing import Annotated, Any

import typer

from .account import AsJson, Slug, connect
from .errors import SiteError
from .output import print_json, print_table, say

team_app = typer.Typer(help="Create, join and manage your team.", no_args_is_help=True)
Email = Annotated[str, typer.Argument(metavar="EMAIL")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="A team's name.")]


def _send(method: str, slug: str, path: str, /, **data: Any) -> Any:
    return connect().send(method, f"/challenges/{slug}/{path}", json=data).json()


def _own_team(slug: str) -> dict[str, Any] | None:
    try:
        return connect().get(f"/challenges/{slug}/team")
    except SiteError as error:
        if error.status != 404:
            raise
        return None


def _say_attempts(heading: str, counts: list[dict[str, Any]] | None) -> None:
    if counts:
        places = (f"{one['attempts']} on {one['track']} in {one['phase']}" for one in counts)
        say(f"{heading}: {'; '.join(places)}.")


@team_app.command()
def show(slug: Slug, as_json: AsJson = False) -> None:
    """Your team, its attempts and ledger, and invitations to you."""
    invitations, team = connect().get(f"/challenges/{slug}/invitations"), _own_team(slug)
    if as_json:
        print_json({"team": team, "invitations": invitations})
        return
    for invitation in invitations:
        say(f"{invitation['team']} invites you.")
        _say_attempts("  Attempts that you would bring", invitation.get("carried"))
    if team is None:
        say(
            "You are in no team. "
            "Create one with `team create`, or accept an invitation with `team join`."
        )
        return
    say(f"{team['name']} (disqualified)" if team["disqualified"] else team["name"])
    for member in team["members"]:
        role = ", captain" if member["email"] == team["captain"] else ""
        say(f"  {member['name']} <{member['email']}>{role}")
    for invitation in team["invitations"]:
        say(f"  {invitation['email']}, invited")
    for offer in team["merge_offers"]:
        say(f"  {offer['host']} offers to take in {offer['guest']}")
        _say_attempts("    Attempts spent together", offer.get("spent_together"))
    say()
    balances = []
    for one in team["attempts"]:
        left = "unlimited" if one["left"] is None else one["left"]
        balances.append([one["phase"], one["track"], one["used"], left, one["deadline"]])
    print_table(["Phase", "Track", "Used", "Left", "Deadline"], balances, left=(0, 1, 4))
    if team["ledger"]:
        say()
        lines = [[one["at"], one["what"], one["track"], one["reason"]] for one in team["ledger"]]
        print_table(["When", "What", "Track", "Reason"], lines, left=range(4))


@team_app.command()
def create(slug: Slug, name: Name) -> None:
    """Create a team."""
    say(f"You lead the team {_send('POST', slug, 'team', name=name)['name']}.")


@team_app.command()
def describe(
    slug: Slug,
    name: Annotated[str | None, typer.Option(help="A new name.")] = None,
    method: Annotated[str | None, typer.Option(help="One line for the leaderboard.")] = None,
    paper: Annotated[str | None, typer.Option(help="A link.")] = None,
    code: Annotated[str | None, typer.Option(help="A link.")] = None,
) -> None:
    """Set what the leaderboard says of your team."""
    if {name, method, paper, code} == {None}:
        raise typer.BadParameter("Give --name, --method, --paper or --code.")
    _send("PATCH", slug, "team", name=name, method=method, paper_url=paper, code_url=code)
    say("Saved.")


@team_app.command()
def invite(
    slug: Slug,
    email: Email,
    accept_spent: Annotated[
        bool,
        typer.Option("--accept-spent", help="Take on attempts that they spent in another team."),
    ] = False,
) -> None:
    """Invite someone."""
    invitation = _send("POST", slug, "invitations", email=email, accepts_spent=accept_spent)
    say(f"{invitation['email']} is invited.")


@team_app.command()
def join(slug: Slug, name: Name) -> None:
    """Accept a team's invitation."""
    for invitation in connect().get(f"/challenges/{slug}/invitations"):
        if invitation["team"].casefold() == name.casefold():
            _say_attempts("Attempts that you bring", invitation.get("carried"))
            _send("POST", slug, f"invitations/{invitation['id']}/accept")
            say(f"You are now in {invitation['team']}.")
            return
    raise SiteError(f"No team called {name} has invited you.")


@team_app.command()
def merge(slug: Slug, name: Name) -> None:
    """Offer to take in another team, or accept its offer to take in yours."""
    team = _own_team(slug) or {"merge_offers": [], "name": ""}
    for offer in team["merge_offers"]:
        if offer["host"].casefold() == name.casefold() and offer["guest"] == team["name"]:
            _say_attempts("Attempts spent together", offer.get("spent_together"))
            _send("POST", slug, f"merges/{offer['id']}/accept")
            say(f"Your team is now part of {offer['host']}.")
            return
    say(f"The captain of {_send('POST', slug, 'merges', name=name)['guest']} can now accept.")


@team_app.command()
def hand_over(slug: Slug, email: Email) -> None:
    """Make another member the captain."""
    say(_send("POST", slug, "team/hand-over", email=email)["detail"])


@team_app.command()
def dismiss(slug: Slug, email: Email) -> None:
    """Remove a member."""
    say(_send("POST", slug, "team/dismiss", email=email)["detail"])


@team_app.command()
def leave(slug: Slug) -> None:
    """Leave your team. Its spent attempts also count against your next one."""
    if team := _own_team(slug):
        _say_attempts("Attempts that count against your next team", team.get("carried"))
    typer.confirm("Leave your team?", abort=True)
    say(_send("POST", slug, "team/leave")["detail"])
