"""The kinds of track. A new kind is one subclass of `Kind`, listed here."""

from .base import Kind
from .classification import Classification
from .continuous import Continuous
from .regression import Regression

KINDS: dict[str, Kind] = {
    kind.name: kind for kind in (Regression(), Classification(), Continuous())
}
