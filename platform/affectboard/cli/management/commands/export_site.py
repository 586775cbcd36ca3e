from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from ....challenges.access import challenge_named
from ....ending.exporting import export_site
from ...base import SiteCommand, showing_progress


class Command(SiteCommand):
    help = "Export a finished challenge's public pages as a static site, in a zip."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path, help="the zip to write; it must not exist yet")

    def handle(self, *args: Any, slug: str, file: Path, **options: Any) -> None:
        challenge = challenge_named(slug)
        with file.open("xb") as packed, showing_progress("Exporting") as show:
            try:
                pages = export_site(challenge, packed, show)
            except BaseException:
                file.unlink()
                raise
        self.stdout.write(f"{file} holds {pages:,} pages. Unpack it, and open {slug}/index.html.")
