from affectboard.console.folder_forms import FOLDER
from affectboard.loading.models import FolderUpload
from affectboard.transfers.models import Transfer
from tests.support.forms import zipped
from tests.support.transfers import sent
from tests.support.world import browser


def test_a_form_takes_the_id_of_an_upload(world, folder):
    packed = zipped(
        {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.*")}
    )
    transfer = sent(world.organizer, FOLDER, world.challenge, packed)
    page, client = f"{world.page}/console/data/", browser(world.organizer)
    reply = client.post(page, {"file-transfer": transfer.pk})
    assert reply.url == f"/uploads/{FolderUpload.objects.get().pk}/"
    assert not Transfer.objects.exists()
    for given, said in ((transfer.pk, "no longer here"), ("", "Choose a file"), ("x", "number")):
        assert said in client.post(page, {"file-transfer": given}).text


def test_a_refused_form_keeps_its_file(world):
    transfer = sent(world.organizer, FOLDER, world.challenge, b"text", name="<b>.zip")
    client = browser(world.organizer)
    page = client.post(f"{world.page}/console/data/", {"file-transfer": transfer.pk}).text
    assert "not a whole zip" in page and "&lt;b&gt;.zip is uploaded" in page
    assert f'name="file-transfer" value="{transfer.pk}"' in " ".join(page.split())
