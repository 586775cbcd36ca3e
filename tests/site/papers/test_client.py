import httpx

from affectboard.submissions.models import Submission
from affectboard_client import cli
from tests.support.forms import zipped
from tests.support.papers import ask, pdf
from tests.support.world import api, hours, work


def test_the_commands_give_answers_and_hand_in_a_paper(world, tmp_path, monkeypatch, capsys):
    ask(world, paper_deadline=hours(1), team_fields="Authors", submission_fields="Outside data")
    client = api(world.captain())

    def relay(_, request):
        kind = request.headers.get("Content-Type", "")
        reply = client.generic(request.method, request.url.path, request.read(), kind)
        work()
        return httpx.Response(reply.status_code, headers=dict(reply.headers), content=reply.content)

    def run(command, *words, code=0):
        assert cli.run([command, world.slug, *map(str, words)]) == code
        return "".join(capsys.readouterr())

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", relay)
    monkeypatch.setenv("AFFECTBOARD_URL", "http://testserver")
    monkeypatch.setenv("AFFECTBOARD_TOKEN", "relayed")
    (file := tmp_path / "run.csv").write_bytes(world.file())
    (archive := tmp_path / "run.zip").write_bytes(zipped({"high.csv": world.file(track="high")}))
    assert "--answer 'Outside data=none'" in run("submit", "two", file, "-y", code=1)
    assert "FIELD=TEXT" in run("submit", "two", file, "-a", "none", code=2)
    for words in (("two", file), (archive,)):
        run("submit", *words, "-y", "-a", "outside data=a=ü")
    assert [one.answers for one in Submission.objects.all()] == [{"Outside data": "a=ü"}] * 2

    assert "Still to fill in: Authors." in run("paper")
    (paper := tmp_path / "paper.pdf").write_bytes(pdf())
    assert "title is missing" in run("paper", paper, "-a", "Authors=A", code=1)
    run("paper", paper, "--title", "First", "-a", "Authors=A")
    assert "UTC: Second" in run("paper", "--title", "Second")
