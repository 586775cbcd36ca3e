"""A challenge folder with pages and pictures."""

import re

from .corpora import redefine
from .pictures import png

RULES = """# The rules

Be fair. ![A plot](../img/my%20plot.png)

## Fair play

See [the questions](faq.md), [the licence](../EULA.md) and [the boards](leaderboard/).
"""


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def with_website(folder, **website):
    files = {
        "README.md": "Welcome. Read [the rules](pages/rules.md#fair-play).",
        "pages/rules.md": RULES,
        "pages/faq.md": "Ask us.",
        "img/my plot.png": png(),
    }
    return redefine(write(folder, files), website=website)


def link(html, words):
    return re.search(rf'<a href="([^"]*)"[^>]*>\s*{re.escape(words)}\s*</a>', html)[1]


def picture(client, html, words):
    """The reply for the picture that these words describe."""
    reply = client.get(re.search(rf'<img src="([^"]*)" alt="{words}"', html)[1])
    reply.data = b"".join(reply.streaming_content)
    return reply
