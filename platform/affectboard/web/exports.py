"""Exports as downloads, for the pages and the API alike."""

from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404

from ..accounts.models import User
from ..challenges.models import Challenge
from ..personal_data import export_account
from ..publishing.exports import EXPORTS
from ..runtime.errors import Invalid
from ..runtime.text import spreadsheet_csv
from .downloads import attachment, send_zip

MOST_FUSED = 30


def send_paper_pack(
    challenge: Challenge, phase: str, fused: int, with_predictions: bool
) -> HttpResponseBase:
    # matplotlib is large, and few web processes ever need it.
    from ..publishing.paper.pack import paper_pack

    if not 1 <= fused <= MOST_FUSED:
        raise Invalid(f"Late fusion takes 1 to {MOST_FUSED} entries.")
    members = paper_pack(get_object_or_404(challenge.phases, slug=phase), fused, with_predictions)
    return send_zip(members, f"{challenge.slug}-{phase}.zip")


def send_table(challenge: Challenge, name: str) -> HttpResponse:
    if name not in EXPORTS:
        raise Http404
    # Excel reads a CSV as UTF-8 only if it starts with the byte-order mark.
    text = "\ufeff" + spreadsheet_csv(EXPORTS[name](challenge))
    return attachment(text, f"{challenge.slug}-{name}.csv")


def send_account(user: User) -> HttpResponse:
    return attachment(export_account(user), "affectboard-account.json", "application/json")
