"""The kinds of track. Another package adds one through the entry points `affectboard.kinds`."""

from ..data.manifest import Manifest
from .classification import Classification
from .continuous import Continuous
from .detection import Detection
from .free import Free
from .kind import AnyKind
from .multilabel import Multilabel
from .parts import Parts
from .registry import KINDS, make_kind
from .regression import Regression

KINDS.add(Regression, Classification, Multilabel, Detection, Continuous, Free, Parts)


def kind_of(manifest: Manifest) -> AnyKind:
    """The kind that reads and writes the files for a manifest."""
    return make_kind(manifest.kind, manifest.options, manifest.targets, manifest.classes)


__all__ = ["KINDS", "kind_of", "make_kind"]
