"""LaTeX as MathML, which browsers set without a script."""

import html
import re
from xml.etree.ElementTree import tostring

LONGEST_FORMULA = 2_000
TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mpadded", "mphantom"),
    *("mfrac", "msqrt", "mroot", "menclose", "mtable", "mtr", "mtd"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover"),
}
ATTRIBUTES = {
    *("display", "displaystyle", "scriptlevel", "mathvariant", "linethickness", "notation"),
    *("stretchy", "fence", "form", "accent", "largeop", "movablelimits", "minsize", "maxsize"),
    *("width", "lspace", "rspace", "columnalign", "columnspan"),
}
# With a macro or a count of repeats, a short formula could grow without bound.
_GROWS = re.compile(r"\\([gex]?def|let|(re)?new[a-z]+|providecommand)(?![A-Za-z])|\*\s*\{\s*\d{3}")
# The library sets these on one line, so each becomes the nearest environment that it knows.
_ALIGNED = re.compile(r"(\\begin|\\end)\{aligned\}")
_GATHERED = re.compile(r"(\\begin|\\end)\{gather(ed|\*)?\}")


def mathml(latex: str, block: bool) -> str | None:
    """None if it cannot be set."""
    from latex2mathml.converter import convert_to_element  # slow to import

    if len(latex) > LONGEST_FORMULA or _GROWS.search(latex):
        return None
    latex = _GATHERED.sub(r"\1{matrix}", _ALIGNED.sub(r"\1{align*}", latex))
    try:
        tree = convert_to_element(latex, display="block" if block else "inline")
        if tree.find(".//mspace[@linebreak]") is not None:  # browsers would run its lines together
            return None
        # The library writes signs as entities, and its own output would let \text{<b>} through.
        for element in tree.iter():
            element.text = element.text and html.unescape(element.text)
        return tostring(tree, encoding="unicode")
    except Exception:  # its errors have no common class
        return None
