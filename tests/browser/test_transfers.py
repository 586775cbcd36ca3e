import hashlib
import os
import zipfile

import pytest

from tests.support.corpora import small_bursts
from tests.support.running import Site
from tests.support.transfers import LARGE
from tests.support.world import PASSWORD

pytestmark = [pytest.mark.slow, pytest.mark.thorough]
STAFF = f"""
from affectboard.accounts.addresses import account_for
user = account_for("ada@example.org", "Ada")
user.set_password("{PASSWORD}")
user.is_staff = True
user.save()
"""
DIGESTS = """async (sizes) => {
  const { sha256 } = await import("/static/sha256.js");
  const bytes = (length) => Uint8Array.from({ length }, (_, i) => i).buffer;
  return Promise.all(sizes.map((length) => sha256(bytes(length))));
}"""


def test_an_upload_outlives_a_fault_a_pause_and_a_reload_without_https(visitor, tmp_path):
    folder = small_bursts(tmp_path / "challenge")
    path = tmp_path / f"{'a_very_long_name_' * 5}.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("padding.bin", LARGE)
        for file in folder.rglob("*.*"):
            archive.write(file, file.relative_to(folder))
    with Site(tmp_path / "home") as site:
        site.python(STAFF)
        ada = visitor(site.serve())
        page, sent = ada.page, []
        page.add_init_script("delete Crypto.prototype.subtle")
        ada.sign_in("ada@example.org", PASSWORD)
        page.goto("/new/")
        sizes = [*range(130), 1000]
        assert page.evaluate("crypto.subtle") is None
        assert page.evaluate(DIGESTS, sizes) == [
            hashlib.sha256(bytes(i % 256 for i in range(size))).hexdigest() for size in sizes
        ]

        def send():
            page.locator(".transfer [type=file]").set_input_files(path)
            ada.click("Preview")

        page.route("**/parts/1/*", lambda route: route.abort())
        with page.expect_response("**/parts/0/*"), page.expect_response("**/parts/2/*"):
            send()
        ada.sees("Trying again")
        ada.inspect("uploading")
        ada.click("Pause")
        ada.sees("Paused")
        page.unroute_all()
        page.reload()
        page.on("request", lambda one: one.method == "PUT" and sent.append(one.url.split("/")[-2]))
        send()
        ada.sees("New challenge: ")
        assert sent == ["1"]

        page.goto("/new/")
        path.write_bytes(b"")
        send()
        ada.sees("The file is empty")
        path.write_bytes(os.urandom(100))
        page.reload()
        send()
        ada.sees("is uploaded, and is used unless")
        ada.inspect("upload-refused")
