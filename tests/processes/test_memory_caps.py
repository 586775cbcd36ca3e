"""Files that are made to exhaust memory are refused by a site that has little."""

import contextlib
import gzip
import http.client
import resource
import stat
import zipfile

import httpx
import pytest

from tests.support.corpora import predictions
from tests.support.forms import zipped
from tests.support.running import Site, bearer
from tests.support.services import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.thorough]
SLUG, TEAMS, FILES, CAP = "demo-bursts", 10, 14, 12


def cap_memory(site, word="gunicorn"):
    capped = site.processes(word)
    assert capped
    for process in capped:
        process.rlimit(resource.RLIMIT_DATA, (process.memory_info().data + 500_000_000,) * 2)
    return capped


def test_hostile_challenge_zips_are_refused_under_a_memory_cap(tmp_path):
    link = zipfile.ZipInfo("link.md")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with (
        Site(tmp_path / "home") as site,
        httpx.Client(base_url=site.url, follow_redirects=True) as browser,
    ):

        def post(page, data=None, files=None):
            url = browser.get(page).url
            return browser.post(
                url,
                data={"csrfmiddlewaretoken": browser.cookies["csrftoken"], **(data or {})},
                files=files,
            )

        def refuses(files, expected):
            reply = post("/new/", files={"file": ("c.zip", zipped(files))})
            if expected not in reply.text:  # a large zip is checked by a job, which has a page
                wait_for(lambda: expected in browser.get(reply.url).text, 90, expected, pause=0.5)

        set_password = site.admin("add_staff", "chair@example.org").split()[-1]
        site.serve()
        post(set_password, dict.fromkeys(("password1", "password2"), "a long password"))
        web = cap_memory(site)
        cap_memory(site, "scoring")  # the job's process inherits this
        for files, expected in [
            ({"../../../outside.txt": "x"}, "leaves its folder"),
            ({link: "../../secret-key"}, "holds a link"),
            (dict.fromkeys(map(str, range(8)), bytes(80_000_000)), "unpacks to more than"),
            (dict.fromkeys(map(str, range(100_001)), ""), "limit of 100,000 files"),
        ]:
            refuses(files, expected)
        assert (site.processes("gunicorn"), list(tmp_path.rglob("outside.txt"))) == (web, [])


def test_hostile_files_are_refused_under_a_memory_cap(tmp_path, source):
    with Site(tmp_path / "home") as site:
        site.admin("load_challenge", source.folder)
        (token,), clean = site.enrol(SLUG, 1), predictions(source.track("two"))
        site.serve().submit(token, SLUG, "two", clean)
        web = cap_memory(site)
        header = clean.partition(b"\n")[0] + b"\n"
        for data, status in [
            (b"0" * 70_000_000, 413),
            (gzip.compress(b"0" * 10_000_000) * 300, 413),
            (zipped({f"{n}.csv": b"0" * 30_000_000 for n in range(20)}), 413),
            (zipped(dict.fromkeys((f"{n}.csv" for n in range(20_000)), "")), 413),
            (b"File_ID" + b",c" * 1_000_000, 422),
            (gzip.compress(header + b"1,1,1\n" * 10_000_000), 413),
            (gzip.compress(header + b"1,1,1\n" + b" \n" * 30_000_000), 413),
            (gzip.compress(header + b'1,1,1\n"' + b"x" * 60_000_000), 422),
            (zipped({"../../outside.csv": clean}), 200),
        ]:
            assert site.submit(token, SLUG, "two", data).status_code == status
        path = f"/challenges/{SLUG}/tracks/two/submissions"
        declared = {"Content-Length": str(10**10)}
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", site.port)) as connection:
            connection.request("POST", f"/api/v1{path}", headers=declared | bearer(token))
            assert connection.getresponse().status == 413
        assert (
            site.processes("gunicorn"),
            list(tmp_path.rglob("outside.csv")),
            "Traceback" in site.log,
        ) == (web, [], False)
