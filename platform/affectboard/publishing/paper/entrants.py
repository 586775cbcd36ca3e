"""What teams say about the entries that count, and those entries' files."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...challenges.models import Challenge, Phase
from ...leaderboards.entries import Entry
from ...leaderboards.reading import VisibleBoard
from ...papers.handing_in import current_papers
from ...papers.models import Paper
from ...runtime.text import spreadsheet_csv
from ...runtime.zipping import Stored
from ...submissions.answers import answer_labels, fields_in, in_order
from ...submissions.models import Submission
from .tables import latex, markdown

_KIND = re.compile(r"(\.[A-Za-z]{2,3})?\.[A-Za-z0-9]{1,7}$")  # such as .csv or .tar.gz
Facts = list[tuple[str, str]]


class Counting(NamedTuple):
    board: VisibleBoard
    entry: Entry
    submission: Submission


def counting_entries(phase: Phase, boards: list[VisibleBoard]) -> list[Counting]:
    """Of teams. A baseline's predictions on withheld labels are not given out."""
    found = [(board, entry) for board in boards if not board.combination for entry in board.entries]
    columns = ("phase", "team", "stored", "file_name", "answers")
    submissions = phase.submissions.only(*columns).in_bulk([one.submission for _, one in found])
    return [
        Counting(board, entry, submissions[entry.submission])
        for board, entry in found
        if entry.team and entry.submission in submissions
    ]


def prediction_files(counting: list[Counting]) -> dict[str, str | Stored]:
    """As they were sent. Their names hold nothing that a team chose, but for the extension."""
    files: dict[str, str | Stored] = {}
    rows: list[list[object]] = [["track", "rank", "entry", "score", "submission", "file"]]
    for board, entry, submission in counting:
        kind = _KIND.search(submission.saved_as)
        name = f"{board.subject.slug}/{submission.pk}{kind[0] if kind else ''}"
        files[name] = Stored(submission.stored)
        rows.append([board.subject.slug, entry.rank, entry.name, entry.score, submission.pk, name])
    return {"predictions.csv": spreadsheet_csv(rows)} | files


def description_files(phase: Phase, counting: list[Counting]) -> dict[str, str]:
    of_teams = [one for one in counting if not one.entry.organizer]
    if not of_teams:
        return {}
    papers = {paper.team_id: paper for paper in current_papers(phase.challenge)}
    by_team: dict[int | None, list[Counting]] = {}
    for one in of_teams:
        by_team.setdefault(one.entry.team, []).append(one)
    # A paper has followed the submissions, if their team has merged since the results.
    challenge = phase.challenge
    sections = [
        (own[0].entry.name, _facts(challenge, own, papers.get(own[0].submission.team_id or 0)))
        for own in by_team.values()
    ]
    return {
        "descriptions.csv": spreadsheet_csv(_rows(phase, of_teams, papers)),
        "descriptions.md": "".join(_as_markdown(*section) for section in sections),
        "descriptions.tex": "".join(_as_latex(*section) for section in sections),
    }


def _rows(
    phase: Phase, counting: list[Counting], papers: dict[int, Paper]
) -> Iterator[list[object]]:
    of_team = answer_labels(phase.challenge.team_fields, (one.answers for one in papers.values()))
    of_entry = answer_labels(fields_in(phase), (one.submission.answers for one in counting))
    yield [
        *("track", "rank", "team", "submission", "method", "paper", "paper_url", "code_url"),
        *(f"team: {label}" for label in of_team),
        *(f"submission: {label}" for label in of_entry),
    ]
    for board, entry, submission in counting:
        paper = papers.get(submission.team_id or 0) or Paper()
        yield [
            *(board.subject.slug, entry.rank, entry.name, submission.pk),
            *(entry.method, paper.title, entry.paper_url, entry.code_url),
            *map(paper.answers.get, of_team),
            *map(submission.answers.get, of_entry),
        ]


def _facts(challenge: Challenge, own: list[Counting], paper: Paper | None) -> Facts:
    entry = own[0].entry
    facts = [("Method", entry.method)]
    if paper:
        facts += [("Paper", paper.title), *in_order(paper.answers, challenge.team_fields)]
    facts += [("Link to the paper", entry.paper_url), ("Code", entry.code_url)]
    # One answer mostly holds for all of a team's tracks.
    tracks: dict[tuple[str, str], list[str]] = {}
    for one in own:
        for answer in in_order(one.submission.answers, challenge.submission_fields):
            tracks.setdefault(answer, []).append(one.board.subject.title)
    facts += [(f"{label} ({'; '.join(titles)})", text) for (label, text), titles in tracks.items()]
    return [(label, text) for label, text in facts if text] or [("Description", "none given")]


def _as_markdown(team: str, facts: Facts) -> str:
    lines = "".join(f"- **{markdown(label)}**: {markdown(text)}\n" for label, text in facts)
    return f"## {markdown(team)}\n\n{lines}\n"


def _as_latex(team: str, facts: Facts) -> str:
    lines = "".join(f"\\textbf{{{latex(label)}:}} {latex(text)}\\par\n" for label, text in facts)
    return f"\\subsection*{{{latex(team)}}}\n{{\\raggedright\n{lines}}}\n"
