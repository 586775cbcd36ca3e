"""Where the arithmetic runs."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from affectboard_scoring import Problem, Refusal


def pick_device(name: str) -> torch.device:
    """The device of this name. "auto" is CUDA where there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    present = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]
    present += [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    if name not in present:
        cause = f"There is no device {name!r} here"
        mend = f"Use auto, {', '.join(present)}."
        raise Refusal(Problem("no_device", cause, mend))
    return torch.device(name)


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return bool(torch.cpu._is_avx512_bf16_supported())


@contextmanager
def training_mode() -> Iterator[None]:
    """Weight decay drives idle weights into the denormal range, where many processors crawl."""
    torch.set_flush_denormal(True)
    try:
        with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
            yield
    finally:
        torch.set_flush_denormal(False)


@contextmanager
def one_thread() -> Iterator[None]:
    """For steps so small that a second core costs more than it gives."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def generator(*seeds: int, device: torch.device | str = "cpu") -> torch.Generator:
    """A stream for each (seed, epoch), so that a resumed run draws what an unbroken one would."""
    return torch.Generator(device).manual_seed(hash(seeds) % 2**63)
