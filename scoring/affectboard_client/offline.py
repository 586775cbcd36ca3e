"""Commands that work on a challenge folder, with no site."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from affectboard_scoring.contract.rounding import interval_text, score_text

from .arguments import Argument, WrongUsage
from .output import print_json, print_table, say, warn

if TYPE_CHECKING:
    from affectboard_scoring import Problem, Result, Track

Folder = Annotated[Path, Argument(metavar="DIR", type=Path, help="The challenge folder.")]
TrackSlug = Annotated[str, Argument(metavar="TRACK", help="The track's slug.")]
File = Annotated[Path, Argument(metavar="FILE", type=Path, help="The predictions.")]
AnyTrack = Annotated[str | None, Argument(metavar="TRACK", nargs="?", help="The track's slug.")]
AnyFile = Annotated[
    Path | None, Argument(metavar="FILE", nargs="?", type=Path, help="The predictions.")
]
First = Annotated[Path, Argument(metavar="FIRST", type=Path, help="One run's predictions.")]
Second = Annotated[Path, Argument(metavar="SECOND", type=Path, help="The other's.")]
Split = Annotated[str, Argument("--split", help="By default, %(default)s.")]
By = Annotated[
    str | None,
    Argument("--by", metavar="ATTRIBUTE", help="Also score each value of an item attribute."),
]
Data = Annotated[
    Path | None,
    Argument("--data", metavar="DIR", type=Path, help="The corpus, if not beside challenge.toml."),
]
Output = Annotated[
    Path | None,
    Argument("--output", "-o", type=Path, help="A new file to write, instead of printing."),
]
Trust = Annotated[
    bool,
    Argument("--trust", action="store_true", help="Run the folder's own scorer, as yourself."),
]
AsJson = Annotated[bool, Argument("--json", action="store_true", help="Print JSON instead.")]


def _track(folder: Path, slug: str, data: Path | None, trust: bool = False) -> "Track":
    from affectboard_scoring import load_challenge
    from affectboard_scoring.challenge.included import challenge_folder

    return load_challenge(challenge_folder(folder), data, trust=trust).track(slug)


@contextmanager
def _refusals(as_json: bool) -> Iterator[None]:
    """A program that asked for JSON gets the refusal as JSON too."""
    from affectboard_scoring import Refusal

    try:
        yield
    except Refusal as refusal:
        if as_json:
            problems = [problem.as_dict() for problem in refusal.problems]
            print_json({"valid": False, "problems": problems})
        raise


def _warn_of(warnings: list["Problem"]) -> None:
    for warning in warnings:
        warn(f"Warning: {warning}")


def score(
    folder: Folder,
    track: TrackSlug,
    file: File,
    split: Split = "validation",
    by: By = None,
    data: Data = None,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Score predictions, with a 95% interval."""
    with _refusals(as_json):
        result = _track(folder, track, data, trust).score(file, split, by)
    if as_json:
        print_json(result.as_dict())
    else:
        print_result(result, by or "")
        _warn_of(result.warnings)


def print_result(result: "Result", attribute: str) -> None:
    """Print a score with its interval, and then the rest of its report."""
    from .figures import print_figure

    report = result.report
    title = report.ranking.title
    headline = f"{title} {score_text(result.score)} on the {result.split} split"
    say(f"{headline} (95% interval: {interval_text(result.interval)})")
    basis = f"the interval resamples {result.groups:,} ({result.resampled})"
    if not report.drawn:
        basis = "the scorer gave no resamples in the time that it has for them"
    elif report.drawn < len(report.resamples):
        basis += f" {report.drawn:,} times, which is what the scorer had time for"
    say(f"{result.items:,} items; {basis}\n")
    by_target = [metric for metric in report.metrics if metric.by_target]
    if by_target:
        rows = [
            [target, *(score_text(metric.by_target[place]) for metric in by_target)]
            for place, target in enumerate(report.targets)
        ]
        if len(rows) > 1:
            rows.append(["Mean", *(score_text(metric.value) for metric in by_target)])
        print_table(["Target", *(metric.title for metric in by_target)], rows)
    if whole := [metric for metric in report.metrics if not metric.by_target]:
        print_table(["Metric", "Score"], [[one.title, score_text(one.value)] for one in whole])
    for figure in report.figures:
        print_figure(figure)
    if result.breakdown:
        say()
        parts = [
            [name, f"{part.items:,}", score_text(part.score), interval_text(part.interval)]
            for name, part in result.breakdown.items()
        ]
        print_table([attribute, "Items", title, "95% interval"], parts)


def check(
    folder: Folder,
    track: AnyTrack,
    file: AnyFile,
    split: Split = "test",
    data: Data = None,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Check predictions as the site will, without labels.

    With DIR alone, check the challenge folder, and say what participants will and will not get.
    """
    if track is None:
        from .organizing import check_folder

        with _refusals(as_json):
            check_folder(folder, data, as_json, trust)
        return
    if file is None:
        raise WrongUsage("give TRACK and FILE to check predictions, or neither to check the folder")
    with _refusals(as_json):
        predictions = _track(folder, track, data).check(file, split)
    manifest = predictions.manifest
    if as_json:
        warnings = [warning.as_dict() for warning in predictions.warnings]
        print_json({"valid": True, "rows": manifest.rows, "warnings": warnings})
    else:
        subject = f"the {manifest.split} split of the track {manifest.track}"
        say(f"Valid: {manifest.rows:,} rows for {subject}.")
        _warn_of(predictions.warnings)


def init(folder: Folder) -> None:
    """Look at a folder's tables and media, and write a commented challenge.toml to correct."""
    from .organizing import start_folder

    start_folder(folder)


def template(
    folder: Folder,
    track: TrackSlug,
    split: Split = "test",
    output: Output = None,
    data: Data = None,
) -> None:
    """Write a CSV with every id, to fill in."""
    text = _track(folder, track, data).template(split)
    if output is None:
        print(text, end="")
        return
    with output.open("x", encoding="utf-8") as file:
        file.write(text)
    say(f"Wrote {output}.")


def compare(
    folder: Folder,
    track: TrackSlug,
    first: First,
    second: Second,
    split: Split = "validation",
    data: Data = None,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Test whether two runs really differ (paired bootstrap)."""
    with _refusals(as_json):
        found = _track(folder, track, data, trust).compare(first, second, split)
    if as_json:
        print_json(vars(found) | {"first": found.first.as_dict(), "second": found.second.as_dict()})
        return
    rows = [
        [path, score_text(one.score), interval_text(one.interval)]
        for path, one in ((first, found.first), (second, found.second))
    ]
    print_table(
        ["Run", found.first.report.ranking.title, "95% interval"],
        [*rows, ["Difference", score_text(found.difference), interval_text(found.interval)]],
    )
    if found.p_value is None:
        say("\nNo test is possible: a score is undefined, or there are no resamples.")
    else:
        verdict = {
            "first": f"{first} is better",
            "second": f"{second} is better",
            None: "These runs cannot be told apart",
        }
        say(f"\n{verdict[found.better]} (p = {found.p_value:.3f}).")
    _warn_of(found.first.warnings + found.second.warnings)
