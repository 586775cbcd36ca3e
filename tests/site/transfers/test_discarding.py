import pytest

from affectboard.personal_data import delete_account
from affectboard.runtime import storage
from affectboard.runtime.sweeps import tidy
from affectboard.transfers.models import Transfer
from tests.support.transfers import WEIGHTS, sent
from tests.support.world import PASSWORD, hours


def test_the_oldest_idle_upload_gives_way_to_a_fourth(sender):
    ids = [sender.begin(name=name).json()["id"] for name in "abc"]
    assert "3 uploads under way" in sender.begin(name="d").json()["detail"]
    assert sender.begin(name="a").json()["id"] == ids[0]
    Transfer.objects.filter(name="b").update(touched_at=hours(-2))
    Transfer.objects.filter(name="c").update(touched_at=hours(-1))
    sender.begin(name="d")
    assert sorted(Transfer.objects.values_list("name", flat=True)) == ["a", "c", "d"]


def test_files_that_were_refused_after_their_upload_never_block_the_next(sender, world):
    for number in range(5):
        sent(sender.user, WEIGHTS, world.challenge, b"%d" % number)
    assert Transfer.objects.count() == 3


@pytest.mark.parametrize("how", ["expiry", "request", "deleted account"])
def test_an_unused_upload_goes_with_its_files(
    sender, world, how, django_capture_on_commit_callbacks
):
    transfer = sent(sender.user, WEIGHTS, world.challenge, b"x")
    tidy()
    assert storage.read(transfer.stored) == b"x"
    with django_capture_on_commit_callbacks(execute=True):
        if how == "expiry":
            Transfer.objects.update(touched_at=hours(-49))
            tidy()
        elif how == "request":
            assert sender.client.delete(f"/api/v1/transfers/{transfer.pk}").status_code == 204
        else:
            delete_account(sender.user, PASSWORD)
    assert not Transfer.objects.exists()
    assert not storage.exists(transfer.stored) and not storage.exists(transfer.folder)
