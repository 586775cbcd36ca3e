"""Read a warden's report. It comes out of the container, so nothing in it is taken on trust."""

import codecs
import contextlib
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from .program import MOST_FILES, Ended, Limits, Status

_HEADER = re.compile(rb"([a-z]+) (\d{1,12})\n")
_VERDICT = re.compile(rf"({'|'.join(Status)}) (\d[\d.e-]{{0,30}}) (\d{{0,3}})")
_PLAIN_NAME = re.compile(r"(?!\.\.?\Z)[^\\:\0]+")
_ROOM_FOR_NOTES = 1 << 16


class Report:
    """What has been heard of one run so far."""

    def __init__(self, limits: Limits, output: Path) -> None:
        self.started = False
        self.refusal = ""
        self.ended: Ended | None = None
        self._limits, self._output = limits, output
        self._log: list[str] = []
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._file: Path | None = None
        self._room = {
            "log": limits.log + _ROOM_FOR_NOTES,
            "data": limits.output,
            "file": MOST_FILES,
        }

    @property
    def log(self) -> str:
        """The program's standard output and errors."""
        return "".join(self._log)

    def read(self, stream: IO[bytes], on_start: Callable[[], None]) -> Iterator[str]:
        """Yields each piece of the log. It stops at the verdict, or at anything out of order."""
        for kind, content in self._messages(stream):
            if kind in self._room:
                self._room[kind] -= 1 if kind == "file" else len(content)
                if self._room[kind] < 0:
                    return
            if kind == "log":
                if text := self._decoder.decode(content).replace("\0", "\ufffd"):
                    self._log.append(text)
                yield text
            elif kind == "started" and not self.started:
                self.started = True
                on_start()
            elif kind == "file":
                self._file = self._new_file(content.decode(errors="replace"))
            elif kind == "data":
                self._append(content)
            else:
                self._conclude(kind, content.decode(errors="replace"))
                return

    def discard_output(self) -> None:
        """Leave the output folder empty."""
        shutil.rmtree(self._output, ignore_errors=True)
        self._output.mkdir(exist_ok=True)

    def _messages(self, stream: IO[bytes]) -> Iterator[tuple[str, bytes]]:
        while header := _HEADER.fullmatch(stream.readline(30)):
            if (length := int(header[2])) > self._limits.log + _ROOM_FOR_NOTES:
                return
            yield header[1].decode(), stream.read(length)

    def _new_file(self, name: str) -> Path | None:
        parts = name.split("/")
        if not all(map(_PLAIN_NAME.fullmatch, parts)):
            return None
        path = self._output.joinpath(*parts)
        # Some machines take two names that differ in case for one, or cannot spell a name.
        with contextlib.suppress(FileExistsError, NotADirectoryError, UnicodeError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(exist_ok=False)
            return path
        return None

    def _append(self, content: bytes) -> None:
        if self._file:
            with self._file.open("ab") as file:
                file.write(content)

    def _conclude(self, kind: str, text: str) -> None:
        if kind == "refused" and not self.started:
            self.refusal = text
        elif kind == "ended" and (verdict := _VERDICT.fullmatch(text)):
            code = int(verdict[3]) if verdict[3] else None
            self.ended = Ended(Status(verdict[1]), float(verdict[2]), self.log, code)
