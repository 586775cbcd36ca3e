"""The kinds of track. A new kind is one subclass of `Kind`, listed here."""

from .kind import Kind
from .classification.kind import Classification
from .continuous.kind import Continuous
from .regression.kind import Regression

KINDS: dict[str, Kind] = {
    kind.name: kind for kind in (Regression(), Classification(), Continuous())
}
