"""Where the arithmetic runs."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from affectboard_scoring import Problem, Refusal

logger = logging.getLogger(__name__)


def pick_device(name: str) -> torch.device:
    """The device of this name. "auto" is the first GPU that can compute, or else the processor."""
    if name == "auto":
        device, passed_over = _first_working()
        for line in passed_over:
            _warn_once(line)
        return device
    gpus = _gpus()
    present = ["cpu", *(["cuda"] if gpus else []), *gpus]
    if name not in present:
        cause = f"There is no device {name!r} here"
        fix = f"Use auto, {', '.join(present)}."
        raise Refusal(Problem("no_device", cause, fix))
    if name != "cpu" and (fault := _fault_of(name)):
        fix = "Use --device cpu, or install a build of torch that suits this GPU."
        raise Refusal(Problem("no_device", fault, fix))
    return torch.device(name)


def device_notes(name: str) -> list[str]:
    """For a run's record: why "auto" passed over a GPU."""
    return _first_working()[1] if name == "auto" else []


def _gpus() -> list[str]:
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    return [f"cuda:{number}" for number in range(count)]


def _first_working() -> tuple[torch.device, list[str]]:
    passed_over: list[str] = []
    for name in _gpus():
        if (fault := _fault_of(name)) is None:
            return torch.device(name), passed_over
        passed_over.append(f"{fault}, so it is not used.")
    return torch.device("cpu"), passed_over


def _fault_of(gpu: str) -> str | None:
    """torch lists any GPU that the driver has, also one that its build has no kernels for."""
    try:
        torch.ones(2, device=gpu).sum().item()
    except RuntimeError as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        return f"The GPU {gpu} cannot compute with torch {torch.__version__} ({reason})"
    return None


@cache
def _warn_once(line: str) -> None:
    logger.warning(line)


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
