"""Make docs/library.md from the library's docstrings: `python -m tests.support.library_page`."""

import inspect
from pathlib import Path

import affectboard_scoring as library

PAGE = Path(__file__).parents[2] / "docs/library.md"
# Each public name, with the members that programs may rely on. Fields are in a class's docstring.
MEMBERS = {
    "load_challenge": "",
    "Challenge": "track verify",
    "Track": "score check compare template splits",
    "Result": "metric score interval targets metrics per_target items groups resampled resamples "
    "recall confusion tables as_dict",
    "Predictions": "to_csv fingerprint",
    "Comparison": "",
    "paired_test": "",
    "rank_intervals": "",
    "Refusal": "",
    "ChallengeError": "",
    "Problem": "more as_dict",
    "Report": "to_json from_json",
}


def call_of(name, thing):
    """As a caller writes it, without types."""
    if not callable(thing) or inspect.isclass(thing):
        return name
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(thing).parameters.values()
        if parameter.name != "self"
    ]
    return name + str(inspect.Signature(parameters)).replace("'", '"')


def words_of(thing):
    assert thing.__doc__, f"{thing} has no docstring"
    return inspect.cleandoc(thing.__doc__)


def page():
    parts = [
        "# The Python library",
        words_of(library),
        "This page is made from the docstrings, by `python -m tests.support.library_page`.",
    ]
    for name, members in MEMBERS.items():
        thing = getattr(library, name)
        parts.append(f"## `{name}`")
        if inspect.isfunction(thing):
            parts.append(f"```python\n{call_of(name, thing)}\n```")
        parts.append(words_of(thing))
        found = {member: getattr(thing, member) for member in members.split()}
        rows = [
            f"| `{member}` | {' '.join(words_of(value).split())} |"
            for member, value in found.items()
            if isinstance(value, property)
        ]
        if rows:
            parts.append("\n".join(["| property | meaning |", "| --- | --- |", *rows]))
        for member, value in found.items():
            if callable(value):
                parts += [f"### `{call_of(member, value)}`", words_of(value)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
