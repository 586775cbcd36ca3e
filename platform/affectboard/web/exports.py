"""Exports as downloads, for the pages and the API alike."""

from typing import cast

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from ..accounts.models import User
from ..challenges.access import named_phase
from ..challenges.models import Challenge
from ..errands.orders import Download, Order, Work
from ..personal_data import export_account
from ..publishing.exports import EXPORTS, write_table
from ..runtime.errors import Invalid
from ..runtime.zipping import write_zip
from .downloads import CSV, attachment
from .small_work import has_few_rows

MOST_FUSED = 30


def paper_pack_order(challenge: Challenge, phase: str, fused: int, with_predictions: bool) -> Order:
    """It is never quick: even one track's figures take seconds, and matplotlib is large."""
    if not 1 <= fused <= MOST_FUSED:
        raise Invalid(f"Late fusion takes 1 to {MOST_FUSED} entries.")
    found = get_object_or_404(challenge.phases, slug=phase)
    return Order(
        make_paper_pack,
        {"phase": phase, "fused": fused, "with_predictions": with_predictions},
        title=f"The paper pack of “{found.title}”",
        back=reverse("console_results", args=[challenge.slug]),
        challenge=challenge,
        only_reads=True,
    )


def make_paper_pack(work: Work, phase: str, fused: int, with_predictions: bool) -> Download:
    from ..publishing.paper.pack import paper_pack

    challenge = cast(Challenge, work.challenge)
    found = named_phase(list(challenge.phases.all()), phase)
    pack = Download(f"{challenge.slug}-{phase}.zip", "application/zip")
    write_zip(pack.file, paper_pack(found, fused, with_predictions, work.report))
    return pack


def table_order(challenge: Challenge, name: str) -> Order:
    if name not in EXPORTS:
        raise Http404
    return Order(
        make_table,
        {"name": name},
        title=f"The export {name}.csv",
        back=reverse("console_records", args=[challenge.slug]),
        challenge=challenge,
        quick=has_few_rows(challenge),
        only_reads=True,
    )


def make_table(work: Work, name: str) -> Download:
    challenge = cast(Challenge, work.challenge)
    table = Download(f"{challenge.slug}-{name}.csv", CSV)
    write_table(challenge, name, table.file, work.report)
    return table


def send_account(user: User) -> HttpResponse:
    return attachment(export_account(user), "affectboard-account.json", "application/json")
