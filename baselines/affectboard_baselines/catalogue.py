"""What the site imports to list systems and to ask for runs."""

from dataclasses import asdict, dataclass

from . import options
from .system import System
from .systems import SYSTEMS

__all__ = ["SYSTEMS", "Options", "System"]


@dataclass
class Options(options.Options):
    """The options for which `run_baselines` has flags, as a site stores them."""

    seeds: int | None = None
    epochs: int | None = None
    device: str = "auto"
    short: bool = False
    search: bool = False
    encoder: str | None = None

    def __post_init__(self) -> None:
        super().__init__(**asdict(self))
