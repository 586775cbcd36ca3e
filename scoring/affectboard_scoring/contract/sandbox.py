"""The keys of [tracks.sandbox]."""

import re
from typing import Annotated, Any

from msgspec import Meta

from .sections import Section
from .values import Count


def _image(value: Any) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"\w[\w.:/@-]{0,199}", value.strip(), re.A):
        raise ValueError('give the name of an image in quotes, as "my-image:2027"')
    return value.strip()


class SandboxSpec(Section, kw_only=True, omit_defaults=True):
    """The container of a track's teams' code. With no `image`, it is the site's first."""

    image: Annotated[str, _image] = ""
    memory_gb: Annotated[float, Meta(ge=0.1, le=100_000)] = 4.0
    minutes: Annotated[float, Meta(gt=0, le=100_000)] = 30.0
    cores: Count = 2
    gpu: bool = False
    output_mb: Count = 256
