"""Whether a site would take a challenge folder, and what participants would get of it."""

from .description import Overview, describe
from .left_out import columns_note, media_note, missing_media, unused_columns
from .readiness import require_ready

__all__ = [
    "Overview",
    "columns_note",
    "describe",
    "media_note",
    "missing_media",
    "require_ready",
    "unused_columns",
]
