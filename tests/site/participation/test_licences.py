import hashlib
import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from affectboard.challenges.models import Challenge
from affectboard.participation import licences
from affectboard.runtime.errors import Conflict, Invalid
from affectboard_scoring import ChallengeError, load_challenge
from tests.support.corpora import small_bursts
from tests.support.world import World, api, browser, person


def state(world, user):
    return api(user).get(f"{world.api}/licence").json()["standing"]


def signature(world, user):
    return licences.admission_of(user, world.challenge).signature


def body(response):
    return b"".join(response.streaming_content)


def test_a_signature_keeps_the_text_that_was_signed(world):
    user = world.captain()
    licences.publish_licence(world.organizer, world.challenge, "Second text", sign_again=False)
    copy = browser(user).get(f"{world.page}/signatures/{signature(world, user).pk}/copy.txt").text
    assert all(
        part in copy
        for part in ((world.folder / "EULA.md").read_text(), user.name, "Somewhere", "version 1")
    )
    assert (state(world, user), "Second text" in copy) == ("admitted", False)


def test_a_new_version_can_require_signing_again(world, mail_to):
    user = world.captain()
    licences.publish_licence(world.organizer, world.challenge, "Stricter", sign_again=True)
    assert (state(world, user), world.post(api(user), world.file()).status_code) == (
        "outdated",
        403,
    )
    assert "sign the new licence" in mail_to(user.email)
    with pytest.raises(Conflict, match="now at version 2"):
        licences.sign(user, world.challenge, 1, "Name", "Place")
    assert world.post(api(world.sign(user)), world.file()).status_code == 201


def test_approval_and_refusal_with_a_reason(world, mail_to):
    Challenge.objects.update(licence_mode="approval")
    user = world.sign()
    assert (state(world, user), api(user).get(f"{world.api}/files").status_code) == ("pending", 403)
    assert user.name in mail_to(world.organizer.email)
    with pytest.raises(Invalid, match="reason"):
        licences.decide(world.organizer, signature(world, user), "refused")
    licences.decide(world.organizer, signature(world, user), "refused", "No affiliation")
    assert "No affiliation" in mail_to(user.email)
    assert "No affiliation" in browser(user).get(f"{world.page}/licence/").text
    licences.decide(world.organizer, signature(world, world.sign(user)), "approved")
    assert api(user).get(f"{world.api}/files").status_code == 200


def test_a_countersigned_licence_needs_a_pdf(world):
    Challenge.objects.update(licence_mode="countersigned")
    client, fields = api(user := person()), {"version": 1, "name": "A", "affiliation": "B"}
    for document in ({}, {"document": SimpleUploadedFile("x.pdf", b"<html>")}):
        assert client.post(f"{world.api}/signature", fields | document).status_code == 422
    signed = client.post(
        f"{world.api}/signature",
        fields | {"document": SimpleUploadedFile("x.pdf", b"%PDF-1.4 signed")},
    )
    assert signed.json()["standing"] == "pending"
    assert (
        body(
            browser(world.organizer).get(
                f"{world.page}/signatures/{signature(world, user).pk}/document.pdf"
            )
        )
        == b"%PDF-1.4 signed"
    )


def test_revoking_stops_the_next_request_and_signing_again_does_not_undo_it(world):
    client = api(user := world.captain())
    url = client.get(f"{world.api}/files").json()["files"][0]["url"]
    assert client.get(url, headers={"Range": "bytes=0-9"}).status_code == 206
    licences.decide(world.organizer, signature(world, user), "revoked", "Shared the data")
    assert (
        client.get(url, headers={"Range": "bytes=10-"}).status_code
        == world.post(client, world.file()).status_code
        == 403
    )
    assert state(world, world.sign(user)) == "pending"


def test_downloads_resume_are_logged_and_make_a_blinded_challenge_folder(db, tmp_path):
    world = World(small_bursts(tmp_path / "source", seconds=0.05))
    client = api(user := world.sign())
    for file in client.get(f"{world.api}/files").json()["files"]:
        whole = body(client.get(file["url"]))
        assert (hashlib.sha256(whole).hexdigest(), len(whole)) == (file["sha256"], file["size"])
        zipfile.ZipFile(io.BytesIO(whole)).extractall(tmp_path)
    for header, expected in (
        ("bytes=100-", whole[100:]),
        ("bytes=5-9", whole[5:10]),
        ("bytes=-7", whole[-7:]),
        ("lines=1-2", whole),
    ):
        assert body(client.get(file["url"], headers={"Range": header})) == expected
    assert (
        body(client.get(file["url"], headers={"Range": "bytes=100-", "If-Range": '"another"'}))
        == whole
    )
    assert client.get(file["url"], headers={"Range": f"bytes={len(whole)}-"}).status_code == 416
    assert user.downloads.count() == 9

    copy = load_challenge(tmp_path / world.slug)
    assert all(copy.track("high").media_files("audio"))
    with pytest.raises(ChallengeError, match="test labels are empty"):
        copy.verify()
