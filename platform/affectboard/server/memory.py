"""Keep the long-running web and scoring processes small."""

import ctypes
import gc
import platform
import sys
from importlib.abc import MetaPathFinder

from django.urls import reverse

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8


class _WithoutPandas(MetaPathFinder):
    """pyarrow imports pandas wherever that is installed, although nothing here needs it."""

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name, name=name)


def limit_memory() -> None:
    sys.meta_path.insert(0, _WithoutPandas())
    if platform.libc_ver()[0] == "glibc":
        # By default each thread keeps an arena, with room for the largest file that it has read.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 1 << 19)


def preload() -> None:
    """Import every view before a fork, so that processes share that memory and answer at once."""
    reverse("home")
    gc.collect()
    gc.freeze()
