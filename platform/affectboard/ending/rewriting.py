"""Turn a page of the site into one that needs no server.

Forms, polling and whatever a template marks `data-live` are left out.
"""

from collections.abc import Callable
from html import escape
from html.parser import HTMLParser

Attributes = list[tuple[str, str | None]]
# Gives the address that takes an address's place, or None if the copy lacks what it leads to.
Relink = Callable[[str], str | None]
_ADDRESSES = ("href", "src")
_WITHOUT_END = ("img", "link", "meta", "input", "br", "hr")
_SERVERS_METAS = ("htmx-config", "og:url", "og:image")


def rewritten(html: str, relink: Relink) -> str:
    rewriter = _Rewriter(relink)
    rewriter.feed(html)
    rewriter.close()
    return "".join(rewriter.pieces)


def _needs_server(tag: str, values: dict[str, str | None]) -> bool:
    if tag == "meta":
        return (values.get("name") or values.get("property")) in _SERVERS_METAS
    return tag == "form" or "data-live" in values


class _Rewriter(HTMLParser):
    def __init__(self, relink: Relink) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._relink = relink
        self._skipped: list[str] = []  # the element that is left out, and its open namesakes
        self._in_nav = False
        self._in_dead_link = False

    def handle_decl(self, decl: str) -> None:
        self.pieces.append(f"<!{decl}>")

    def handle_data(self, data: str) -> None:
        if not self._skipped:
            self.pieces.append(escape(data, quote=False))

    def handle_startendtag(self, tag: str, attrs: Attributes) -> None:
        self.handle_starttag(tag, attrs)

    def handle_starttag(self, tag: str, attrs: Attributes) -> None:
        if self._skipped:
            if tag in self._skipped:
                self._skipped.append(tag)
            return
        values = dict(attrs)
        if _needs_server(tag, values):
            self._skip(tag)
            return
        kept = {name: value for name, value in attrs if not name.startswith("hx-")}
        for name in kept.keys() & _ADDRESSES:
            kept[name] = self._relink(kept[name] or "")
            if kept[name] is None:
                self._leads_nowhere(tag, values)
                return
        self._in_nav |= tag == "nav"
        if kept == values:
            self.pieces.append(self.get_starttag_text() or "")
        else:
            written = (f' {name}="{escape(value or "")}"' for name, value in kept.items())
            self.pieces.append(f"<{tag}{''.join(written)}>")

    def _leads_nowhere(self, tag: str, values: dict[str, str | None]) -> None:
        """A link in a text keeps its words. A tab or a button goes."""
        if tag == "a" and not self._in_nav and "button" not in (values.get("class") or ""):
            self._in_dead_link = True
        else:
            self._skip(tag)

    def _skip(self, tag: str) -> None:
        if tag not in _WITHOUT_END:
            self._skipped.append(tag)

    def handle_endtag(self, tag: str) -> None:
        if self._skipped:
            if tag in self._skipped:
                self._skipped.pop()
        elif tag == "a" and self._in_dead_link:
            self._in_dead_link = False
        else:
            self._in_nav &= tag != "nav"
            self.pieces.append(f"</{tag}>")
