"""Which words made a text baseline's values: at a moment of a recording, or in a whole text."""

import json
from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpResponse
from django.views.decorators.http import require_safe

from ..participation.licences import require_data_access
from ..runtime import storage
from ..training.handouts import Handouts
from ..training.models import BaselineRun
from ..training.runs import find_run
from ..web.challenge_pages import challenge_page
from ..web.signed_in import SignedInRequest

Json = dict[str, Any]
_SAMPLES = {"highest": "Highest values", "lowest": "Lowest values", "errors": "Largest errors"}


@require_safe
@login_required
def explanation(request: SignedInRequest, slug: str, pk: int) -> HttpResponse:
    run = find_run(request.user, slug, pk)
    challenge = run.track.challenge
    require_data_access(request.user, challenge)  # the page quotes the corpus
    Handouts(run, request.user).require_released("explanation.json")
    summary = _file(run, "explanation.json")
    dimensions = list(summary["dimensions"])
    dimension = _chosen(request, "dimension", dimensions)
    context = {
        "run": run,
        "dimensions": dimensions,
        "dimension": dimension,
        "leading": summary["dimensions"][dimension],
        "split": "held-out" if run.record.get("chosen_by") == "cross-validation" else "validation",
    }
    if "texts" in summary:
        sample = _chosen(request, "texts", list(_SAMPLES))
        texts = _file(run, f"explanation/{dimensions.index(dimension)}.json")[sample]
        _shade([word for text in texts for word in text["words"]])
        context |= {"samples": _SAMPLES, "sample": sample, "texts": texts}
        return challenge_page(request, challenge, "training/explained_texts.html", **context)
    context |= _recording(request, run, summary["recordings"], dimension)
    return challenge_page(request, challenge, "training/explained_recording.html", **context)


def _recording(
    request: SignedInRequest, run: BaselineRun, names: list[str], dimension: str
) -> Json:
    name = _chosen(request, "recording", names)
    recording = _file(run, f"explanation/{names.index(name)}.json")
    words = [
        word | {"relevance": word["relevance"].get(dimension, 0)} for word in recording["words"]
    ]
    _shade(words)
    timing = {"start": recording["start"], "step": recording["step"]}
    return {
        "recordings": names,
        "recording": name,
        "words": words,
        "delay": run.record["settings"].get("delay", 0),
        "figure": timing | recording["dimensions"][dimension],
    }


def _file(run: BaselineRun, name: str) -> Any:
    if name not in run.files:
        raise Http404
    return json.loads(storage.read(run.files[name]["stored"]))


def _chosen(request: SignedInRequest, parameter: str, choices: list[str]) -> str:
    choice = request.GET.get(parameter, choices[0])
    if choice not in choices:
        raise Http404
    return choice


def _shade(words: list[Json]) -> None:
    strongest = max((abs(word["relevance"]) for word in words), default=0) or 1
    for word in words:
        direction = "up" if word["relevance"] > 0 else "down"
        word["shade"] = f"{direction}-{round(4 * abs(word['relevance']) / strongest)}"
