"""What the API takes and returns about teams' code."""

from datetime import datetime
from typing import Any

from ninja import Schema


class Code(Schema):
    id: int
    file_name: str
    size: int
    digest: str
    warnings: list[str]
    received_at: datetime


class Zips(Schema):
    code: list[Code]
    used: int
    quota: int
    largest: int


class Sandbox(Schema):
    image: str
    memory_mb: int
    seconds: float
    trial_seconds: float
    cores: int
    gpu: bool


class NewTrial(Schema):
    code: int
    phase: str = ""


class NewRun(NewTrial):
    description: str = ""
    answers: dict[str, str] = {}


class Trial(Schema):
    id: int
    code: int
    track: str
    status: str
    place: int | None
    split: str
    items: int | None
    seconds: float | None
    log: str
    problems: list[str]
    warnings: list[str]


class Run(Schema):
    code: int
    state: str
    place: int | None
    seconds: int | None
    log: str | None  # for organizers

    @staticmethod
    def resolve_code(run: Any) -> int:
        return run.code.pk

    @staticmethod
    def resolve_log(run: Any) -> str | None:
        return run.details.log if run.details else None
