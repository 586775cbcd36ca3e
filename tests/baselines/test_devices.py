"""No GPU is needed: torch is made to list some, whose kernels fail as an old card's do."""

import pytest
import torch

from affectboard_baselines import devices
from affectboard_baselines.devices import device_notes, pick_device
from affectboard_scoring import Refusal

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def gpus(monkeypatch):
    """Whether each one works."""
    working, ones = [], torch.ones

    def kernel(size, device):
        if not working[torch.device(device).index or 0]:
            raise RuntimeError(f"{NO_KERNEL}\nFor debugging consider passing CUDA_LAUNCH_BLOCKING")
        return ones(size)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(working))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(working))
    monkeypatch.setattr(torch, "ones", kernel)
    devices._warn_once.cache_clear()
    return working


@pytest.mark.parametrize(
    ("working", "picked", "passed_over"),
    [
        ([], "cpu", 0),
        ([True, False], "cuda:0", 0),
        ([False], "cpu", 1),
        ([False, True], "cuda:1", 1),
    ],
)
def test_auto_takes_the_first_gpu_that_computes(gpus, working, picked, passed_over, caplog):
    gpus += working
    assert pick_device("auto") == pick_device("auto") == torch.device(picked)
    assert caplog.messages == device_notes("auto")
    assert [NO_KERNEL in line for line in caplog.messages] == [True] * passed_over


@pytest.mark.parametrize("name", ["cuda", "cuda:0"])
def test_a_named_gpu_that_cannot_compute_is_refused(gpus, name):
    gpus += [False, True]
    with pytest.raises(Refusal, match=f"{name} cannot compute .*no kernel image"):
        pick_device(name)
    assert pick_device("cuda:1") == torch.device("cuda:1")
    assert pick_device("cpu") == torch.device("cpu")
    assert device_notes("cpu") == []
