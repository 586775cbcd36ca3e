"""A challenge folder that is sent as a zip."""

import stat
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from affectboard.challenges.models import Challenge
from tests.support.commands import command
from tests.support.corpora import redefine
from tests.support.forms import zipped
from tests.support.world import api, browser, person


def folder_zip(folder, **more):
    return zipped(
        {
            f"mine/{path.relative_to(folder)}": path.read_bytes()
            for path in folder.rglob("*")
            if path.is_file()
        }
        | more
    )


@pytest.fixture
def staff(db):
    command("add_staff", (user := person()).email)
    return browser(user)


def test_a_zip_is_previewed_and_becomes_a_draft(staff, folder):
    preview = staff.post(
        "/new/", {"file": SimpleUploadedFile("c.zip", folder_zip(folder))}, follow=True
    )
    assert ("New track: culture" in preview.text, Challenge.objects.count()) == (True, 0)
    assert (
        staff.post(preview.redirect_chain[-1][0], follow=True).redirect_chain[-1][0]
        == "/c/demo-bursts/console/"
    )
    assert (
        browser().get("/c/demo-bursts/").status_code
        == api().get("/api/v1/challenges/demo-bursts").status_code
        == 404
    )
    assert "Demo: synthetic" not in browser().get("/").text
    assert (
        "is taken"
        in staff.post("/new/", {"file": SimpleUploadedFile("c.zip", folder_zip(folder))}).text
    )


def link_entry():
    entry = zipfile.ZipInfo("mine/link.md")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return zipped({entry: "../../secret-key"})


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda folder: folder_zip(folder, **{"../outside": "x"}), "leaves its folder"),
        (lambda folder: folder_zip(folder, **{"/outside": "x"}), "leaves its folder"),
        (lambda folder: link_entry(), "holds a link"),
        (lambda folder: folder_zip(folder, bomb=b"\0" * 60_000_000), "unpacks to more than"),
        (lambda folder: zipped({"a.txt": "x"}), "exactly one challenge.toml"),
        (lambda folder: folder_zip(folder)[:-30], "not a whole zip"),
        (
            lambda folder: folder_zip(redefine(folder, description="/etc/hostname")),
            "inside the challenge folder",
        ),
    ],
)
def test_a_hostile_or_broken_zip_is_refused(staff, folder, make, expected):
    assert expected in staff.post("/new/", {"file": SimpleUploadedFile("c.zip", make(folder))}).text
