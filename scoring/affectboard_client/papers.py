"""The command that hands in a paper, and the answers that organizers ask for."""

import json
from pathlib import Path
from typing import Annotated

import typer

from affectboard_scoring.contract.problems import listed

from .account import AsJson, Slug, connect
from .output import print_json, say

Answers = Annotated[
    list[str] | None,
    typer.Option(
        "--answer",
        "-a",
        metavar="FIELD=TEXT",
        help="Fill in a field that the organizers ask for. Give it once for each.",
        show_default=False,
    ),
]


def answers_json(given: list[str] | None) -> str:
    """Each `--answer FIELD=TEXT`, as the JSON object that the API takes."""
    answers = {}
    for one in given or []:
        label, mark, text = one.partition("=")
        if not mark:
            raise typer.BadParameter(f"Write --answer 'FIELD=TEXT', not {one!r}.")
        answers[label] = text
    return json.dumps(answers)


def paper(
    slug: Slug,
    file: Annotated[Path | None, typer.Argument(help="The PDF.", show_default=False)] = None,
    title: Annotated[str, typer.Option(help="The paper's title.", show_default=False)] = "",
    answers: Answers = None,
    as_json: AsJson = False,
) -> None:
    """Hand in or replace your team's paper. With only a slug, see what your team still owes."""
    site, path = connect(), f"/challenges/{slug}/paper"
    if file or title or answers:
        files = {"file": (file.name, file.read_bytes())} if file else None
        data = {"title": title, "answers": answers_json(answers)}
        standing = site.send("POST", path, repeatable=True, files=files, data=data).json()
    else:
        standing = site.get(path)
    if as_json:
        print_json(standing)
        return
    if found := standing["paper"]:
        say(f"Handed in at {_utc(found['received_at'])}: {found['title']}")
    elif standing["deadline"]:
        say("Your team has handed in no paper.")
    if deadline := standing["deadline"]:
        say(f"The deadline for papers is {_utc(deadline)}.")
    else:
        say("This challenge asks for no papers.")
    if fields := standing["unanswered_fields"]:
        say(f"Still to fill in: {'; '.join(fields)}.")
    if numbers := standing["unanswered_submissions"]:
        say(f"Give the missing answers on these submissions' pages: {listed(map(str, numbers))}.")


def _utc(moment: str) -> str:
    return f"{moment[:19].replace('T', ' ')} UTC"
