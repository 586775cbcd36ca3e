"""Which columns hold the predictions, where a file calls some `prediction` or `Valence_pred`."""

import re

from ..contract.problems import Problem, listed
from ..data.manifest import Manifest
from ..tables.names import fold
from ..tables.sheet import Sheet

PREDICTED = ("pred", "preds", "predict", "predicted", "prediction", "predictions")
# These mark a prediction only on their own or beside a target's name, as in y_hat.
_OTHER_MARKS = (
    *("hat", "output", "outputs", "est", "estimate", "estimated"),
    *("guess", "hypothesis", "forecast"),
)
_MARKS_BESIDE_A_TARGET = ("model", "system", "result")  # on their own, they may name the run
_PREDICTED_AS_A_WORD = re.compile(rf"(?:(?<![a-zA-Z])|(?=P))(?i:{'|'.join(PREDICTED)})(?![a-z])")
_ABOUT_A_PREDICTION = re.compile("prob|conf|logit|std|variance|uncertain|error|time|date|file|path")
_ANY_TARGET = {"", "y", "model", "label", "labels", "class", "emotion", "value", "score", "rating"}


def predicted_columns(
    sheet: Sheet,
    named: dict[str, int],
    manifest: Manifest,
    problems: list[Problem],
    only_target: str | None = None,
) -> dict[str, int]:
    """Each target's position. `named` has the columns that bear a target's own name.

    Beside a column that calls itself a prediction, those may be copied labels, so that is refused.
    """
    if named and manifest.accepted_before:
        return named
    if len(manifest.targets) == 1:
        only_target = manifest.targets[0]
    meanings = dict.fromkeys(_ANY_TARGET, only_target)
    meanings |= {_letters(target): target for target in manifest.targets}
    marked: dict[int, str | None] = {}  # None where the name does not tell the target
    for position, name in enumerate(sheet.header):
        if position in named.values() or fold(name) in map(fold, manifest.id_columns):
            continue
        subjects = _subjects(name)
        if manifest.kind == "detection" and only_target and fold(name) == "score":
            subjects = ["score"]  # that is what its predictions are
        if known := [subject for subject in subjects if subject in meanings]:
            target = meanings[known[0]]
        elif _PREDICTED_AS_A_WORD.search(name) and not _ABOUT_A_PREDICTION.search(fold(name)):
            target = None
        else:
            continue
        if not _is_for_another_track(name, manifest):
            marked[position] = target

    found = {target: position for position, target in marked.items() if target}
    if named and marked:
        problems.append(_unclear(sheet, sorted([*named.values(), *marked]), manifest))
    elif len(found) < sum(target is not None for target in marked.values()):
        problems.append(_unclear(sheet, list(marked), manifest))
    found |= named
    return {target: found[target] for target in manifest.targets if target in found}


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(name))


def _subjects(name: str) -> list[str]:
    """What the name says is predicted.

    >>> _subjects("Valence (predicted)")
    ['valence']
    """
    letters, marks = _letters(name), [*PREDICTED, *_OTHER_MARKS]
    if letters not in _MARKS_BESIDE_A_TARGET:
        marks += _MARKS_BESIDE_A_TARGET
    after = [letters.removeprefix(mark) for mark in marks if letters.startswith(mark)]
    return after + [letters.removesuffix(mark) for mark in marks if letters.endswith(mark)]


def _is_for_another_track(name: str, manifest: Manifest) -> bool:
    """One wide file may serve several tracks."""
    meant = {_letters(name), *_subjects(name)}
    if "" in meant or meant & set(map(_letters, manifest.targets)):
        return False
    theirs = {_letters(one) for targets in manifest.other_tracks().values() for one in targets}
    return bool(meant & theirs)


def _unclear(sheet: Sheet, positions: list[int], manifest: Manifest) -> Problem:
    names = listed((sheet.header[position].strip() for position in positions), 24)
    cause = f"It is unclear which columns of {sheet.name or 'the file'} to score: {names}"
    fix = (
        "Remove copied labels and other runs, "
        f"and keep your predictions under the name of their target: {listed(manifest.targets, 12)}."
    )
    return Problem("unclear_columns", cause, fix)
