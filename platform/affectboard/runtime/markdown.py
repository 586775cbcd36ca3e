"""Markdown as harmless HTML, with tables and maths."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from html import escape
from typing import Any, NamedTuple, Protocol

import nh3
from linkify_it import LinkifyIt  # type: ignore[import-untyped]
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

from . import maths

_ALIGNMENTS = {"text-align:right": "right", "text-align:center": "centre"}
# A link is defined once and may be used many times, so a long one would multiply a text's size.
_LONGEST_LINK = 1_000
_HEADINGS = ("h2", "h3", "h4", "h5", "h6")
_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS | maths.TAGS,
    attributes={
        "a": {"href"},
        "img": {"src", "alt"},
        "ol": {"start"},
        "div": {"tabindex"},
        **{tag: {"id"} for tag in _HEADINGS},
        **dict.fromkeys(maths.TAGS, maths.ATTRIBUTES),
    },
    allowed_classes={
        "div": {"scroll"},
        "span": {"formula", "block"},
        "th": {"right", "centre"},
        "td": {"right", "centre"},
    },
)


class Links(Protocol):
    """Where a page's links lead. None is nowhere."""

    def address(self, link: str) -> str | None: ...
    def picture(self, link: str) -> str | None: ...
    def __hash__(self) -> int: ...


class Rendered(NamedTuple):
    html: str
    anchors: list[str]  # of its headings
    links: dict[str, str | None]  # as written, and where each leads


def _formula(_: Any, tokens: Sequence[Token], place: int, *rest: Any) -> str:
    token = tokens[place]
    block = token.markup == "$$"
    html = maths.mathml(token.content.strip(), block)
    if html is None:
        html = f"<code>{escape(token.markup + token.content + token.markup)}</code>"
    return f'<span class="{"formula block" if block else "formula"}">{html}</span>'


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Short rows are filled up, so a few characters could make a great many cells.

    From a table with more cells than characters on, a text's tables are shown as typed.
    """
    if "no_tables" in state.env or not table(state, start, end, True):
        return False
    columns = state.src.count("|", state.bMarks[start + 1], state.eMarks[start + 1])
    for line in range(start + 2, end):
        if state.isEmpty(line):
            break
        if columns * (line - start) > state.eMarks[line] - state.bMarks[start]:
            state.env["no_tables"] = True
            return False
    return table(state, start, end, silent)


_MARKDOWN = MarkdownIt("commonmark", {"html": False, "linkify": True})
_MARKDOWN.enable(["table", "strikethrough", "linkify"])
_MARKDOWN.block.ruler.at("table", _table, {"alt": ["paragraph", "reference"]})
# Only what starts with https:// or the like is a link, or README.md would be one.
_MARKDOWN.linkify = LinkifyIt(options={"fuzzy_link": False, "fuzzy_email": False})
# Without these options, "$5 and $10" would be a formula.
_MARKDOWN.use(
    dollarmath_plugin,
    allow_space=False,
    allow_digits=False,
    allow_labels=False,
    allow_blank_lines=False,
    double_inline=True,
)
for _kind in ("math_inline", "math_inline_double", "math_block"):
    _MARKDOWN.add_render_rule(_kind, _formula)
_MARKDOWN.add_render_rule("table_open", lambda *_: '<div class="scroll" tabindex="0"><table>')
_MARKDOWN.add_render_rule("table_close", lambda *_: "</table></div>")


@lru_cache(maxsize=128)
def render(text: str, links: Links | None = None) -> Rendered:
    """A first-level heading moves down, below the page's own.

    Only with `links` do headings get anchors, and pictures show. Any other picture becomes a
    link, since pages load nothing from elsewhere.
    """
    tokens = _MARKDOWN.parse(text)
    found: dict[str, str | None] = {}
    for token in tokens:
        if token.tag == "h1":
            token.tag = "h2"
        if style := token.attrs.pop("style", None):  # the content policy allows none
            token.attrs["class"] = _ALIGNMENTS.get(str(style), "")
        if token.children:
            token.children = _with_links(token.children, links, found)
    anchors = _give_anchors(tokens) if links else []
    html = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    return Rendered(_CLEANER.clean(html), anchors, found)


def _with_links(
    tokens: list[Token], links: Links | None, found: dict[str, str | None]
) -> list[Token]:
    """A link that leads nowhere leaves only its words."""
    kept = []
    opened: Token | None = None
    for token in tokens:
        token.attrs.pop("title", None)
        if token.type == "link_open":
            link = str(token.attrs["href"])
            if len(link) > _LONGEST_LINK:
                continue
            address = links.address(link) if links else link
            found.setdefault(link, address)
            if address is None:
                continue
            token.attrs["href"] = address
            opened = token
        elif token.type == "link_close":
            if opened is None:
                continue
            opened = None
        elif token.type == "image":
            kept += _picture(token, links, found, inside_link=opened is not None)
            continue
        kept.append(token)
    return kept


def _picture(
    token: Token, links: Links | None, found: dict[str, str | None], inside_link: bool
) -> list[Token]:
    link = str(token.attrs["src"])
    words = Token("text", "", 0, content=_words(token) or "picture")
    if len(link) > _LONGEST_LINK:
        return [words]
    found[link] = address = links.picture(link) if links else None
    if address:
        token.attrs["src"] = address
        return [token]
    if inside_link or not link.startswith(("https://", "http://")):
        return [words]
    return [Token("link_open", "a", 1, attrs={"href": link}), words, Token("link_close", "a", -1)]


def _give_anchors(tokens: list[Token]) -> list[str]:
    uses: Counter[str] = Counter()
    anchors = []
    for place, token in enumerate(tokens):
        if token.type == "heading_open":
            name = anchor_of(_words(tokens[place + 1]))
            anchors.append(f"{name}-{uses[name]}" if uses[name] else name)
            uses[name] += 1
            token.attrs["id"] = anchors[-1]
    return anchors


def anchor_of(heading: str) -> str:
    """As on GitHub, where many pages are first written."""
    return re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-")


def _words(inline: Token) -> str:
    parts = (
        " " if child.type.endswith("break") else child.content
        for child in inline.children or []
        if child.type != "image"
    )
    return "".join(parts).strip()


@lru_cache(maxsize=128)
def split_title(text: str) -> tuple[str, str]:
    """The words of the first-level heading that a text starts with, if any, and the rest."""
    tokens = _MARKDOWN.parse(text)
    if not tokens or tokens[0].tag != "h1" or not tokens[0].map:
        return "", text
    rest = text.split("\n")[tokens[0].map[1] :]
    return _words(tokens[1]), "\n".join(rest).lstrip("\n")


@lru_cache(maxsize=128)
def first_paragraph(text: str) -> str:
    """As plain words."""
    tokens = _MARKDOWN.parse(text[:5_000])
    for place, token in enumerate(tokens):
        if token.type == "paragraph_open" and (words := _words(tokens[place + 1])):
            return words
    return ""
