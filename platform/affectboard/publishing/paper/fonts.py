"""Make the figures' font quick to embed.

For each PDF, matplotlib cuts the glyphs that it needs out of a font of six thousand, which takes
as long as drawing. So the Latin ones come from a small copy, and only the others from the whole.
"""

import uuid

import matplotlib
from django.conf import settings
from fontTools import subset
from fontTools.ttLib import TTFont
from matplotlib import font_manager, rcParams

_WHOLE, _LATIN = "DejaVu Sans", "DejaVu Sans Latin"
_CHARACTERS = [*range(0x20, 0x100), *range(0x2010, 0x2027), 0x2212]  # with dashes and the minus


def prefer_small_font() -> None:
    path = settings.HOME / f"cache/latin-font-{matplotlib.__version__}.ttf"
    if not path.exists():
        partial = settings.HOME / f"cache/{uuid.uuid4().hex}"
        _latin_part().save(partial)
        partial.replace(path)
    if _LATIN not in rcParams["font.family"]:
        entry = font_manager.FontEntry(fname=str(path), name=_LATIN, size="scalable")
        font_manager.fontManager.ttflist.append(entry)
        rcParams["font.family"] = [_LATIN, _WHOLE]


def _latin_part() -> TTFont:
    font = TTFont(font_manager.findfont(_WHOLE))
    options = subset.Options(notdef_outline=True, legacy_kern=True, name_IDs=["*"])
    options.drop_tables += ["FFTM", "MATH"]
    cutter = subset.Subsetter(options)
    cutter.populate(unicodes=_CHARACTERS)
    cutter.subset(font)
    return font
