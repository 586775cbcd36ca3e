"""The images of docker/Dockerfile, in a real engine. Each test needs its image, built as in:

podman build -f docker/Dockerfile --target site -t affectboard-site .
"""

import csv
import io
import os
import shlex

import httpx
import pytest

from affectboard_scoring.sandbox import Engine, EngineFault, Program, Status, make_readable
from tests.support.corpora import predictions, small_bursts
from tests.support.running import Site, bearer
from tests.support.sandbox import COMMAND
from tests.support.services import Bucket, Postgres, Redis, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.thorough]
SLUG = "demo-bursts"
SITE_UID = 1000


def built(target):
    try:
        Engine(COMMAND).ask("image", "inspect", image := f"affectboard-{target}")
    except EngineFault:
        pytest.skip(f"the image affectboard-{target} has not been built")
    return image


def contained(image, tmp_path, *folders, **environment):
    """A site whose commands run in the image, as under Compose but on this machine's network."""
    site = Site(tmp_path / "home", **environment)
    site.home.mkdir(mode=0o700, exist_ok=True)
    if os.getuid():
        pytest.skip("only root can give a folder to the image's user")
    os.chown(site.home, SITE_UID, SITE_UID)
    site.command = [
        *shlex.split(COMMAND),
        *("run", "--rm", "--pull=never", "--network=host", "--cap-drop=ALL", "--memory=4g"),
        *("--security-opt=no-new-privileges", "--ulimit=nofile=4096", "--ulimit=nproc=4096"),
        *(f"--env={name}" for name in ("AFFECTBOARD_URL", *environment)),
        f"--volume={site.home}:/data",
        *(f"--volume={folder}:{folder}:ro" for folder in folders),
        image,
    ]
    return site


@pytest.fixture
def roster(tmp_path):
    (folder := tmp_path / "people").mkdir()
    (folder / "roster.csv").write_text("email,name,team\np@example.org,Person,Team\n")
    make_readable(tmp_path)
    return folder / "roster.csv"


def scores_a_file(site, source, roster):
    enrolled = site.admin("enrol", SLUG, roster, "--tokens")
    token, track = next(csv.DictReader(io.StringIO(enrolled)))["token"], source.track("two")
    sent = site.submit(token, SLUG, "two", data := predictions(track))
    assert site.outcome(token, sent.json()["id"])["score"] == round(
        track.score(data, "test").score, 4
    )
    return token


def test_the_sites_image_serves_and_scores(tmp_path, source, roster, postgres, redis):
    services = {"DATABASE_URL": postgres.url, "CELERY_BROKER_URL": redis.url}
    folders = (source.folder, roster.parent)
    with (
        Bucket() as bucket,
        contained(built("site"), tmp_path, *folders, **services, **bucket.environment) as site,
    ):
        site.admin("load_challenge", source.folder)
        site.spawn("worker", "scoring")
        site.spawn("web", "--bind", f"127.0.0.1:{site.port}")
        site.wait_until_up()
        token = scores_a_file(site, source, roster)
        wait_for(lambda: site.entries(SLUG, "two"))
        for path in ("/", "/accounts/login/", f"/c/{SLUG}/"):
            assert httpx.get(site.url + path).status_code == 200
        file = site.get(f"/challenges/{SLUG}/files", token).json()["files"][0]
        fetched = httpx.get(file["url"], headers=bearer(token), follow_redirects=True)
        assert len(fetched.content) == file["size"]
        # The libraries that only some pages use must have survived the trimming too.
        site.python(
            "import io, matplotlib.figure, pyarrow.parquet, sklearn.manifold\n"
            "matplotlib.figure.Figure().savefig(io.BytesIO(), format='pdf')\n"
            "pyarrow.parquet.write_table(pyarrow.table({'a': [1]}), buffer := io.BytesIO())\n"
            "pyarrow.parquet.read_table(buffer)"
        )
        assert "Traceback" not in site.log


class SocketPostgres(Postgres):
    def command(self):
        return [*super().command(), "-k", self.folder]


class SocketRedis(Redis):
    def command(self):
        return [*super().command(), "--unixsocket", self.folder / "socket"]


def test_a_worker_outside_shares_the_containers_folder_and_sockets(tmp_path, source, roster):
    """As compose.sandbox.yaml arranges it."""
    image = built("site")
    with SocketPostgres() as postgres, SocketRedis() as redis:
        by_port = {"DATABASE_URL": postgres.url, "CELERY_BROKER_URL": redis.url}
        by_socket = {
            "DATABASE_URL": f"postgres://postgres@/{postgres.folder}/postgres",
            "CELERY_BROKER_URL": f"redis+socket://{redis.folder}/socket",
            "PGPORT": str(postgres.port),
        }
        with (
            contained(image, tmp_path, source.folder, roster.parent, **by_port) as site,
            Site(site.home, **by_socket) as outside,
        ):
            site.admin("load_challenge", source.folder)
            outside.spawn("worker", "scoring")
            site.spawn("web", "--bind", f"127.0.0.1:{site.port}")
            site.wait_until_up()
            scores_a_file(site, source, roster)
            assert "ERROR" not in site.log


def test_the_training_image_trains_a_baseline(tmp_path):
    training = built("training")
    make_readable(folder := small_bursts(tmp_path / "challenge", seconds=0.2))
    with contained(training, tmp_path, folder) as site:
        site.admin("load_challenge", folder)
        briefly = ("--system=egemaps", "--track=two", "--seeds=1", "--epochs=1")
        assert "egemaps" in site.admin("run_baselines", SLUG, *briefly)


def test_the_default_image_runs_the_baselines_libraries_in_the_sandbox(tmp_path):
    using = "import av, opensmile, pandas, torch, affectboard_baselines.offline\n"
    using += "from transformers import Wav2Vec2Model\nprint(torch.get_num_threads())"
    ended = Engine(COMMAND).run(Program(built("sandbox"), ["python", "-c", using]), tmp_path)
    assert (ended.status, ended.log) == (Status.FINISHED, f"{min(os.cpu_count(), 2)}\n")
