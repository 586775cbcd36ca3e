"""Our own metrics, kinds or systems by name, and those that other packages add."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from .problems import ChallengeError, Problem

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

Member = TypeVar("Member")


class Registry(Mapping[str, Member], Generic[Member]):
    """Members have a `name`. Other packages are looked at only for a name that is not ours.

    A faulty package therefore breaks only the tracks that use it, and none can replace one of ours.
    """

    def __init__(self, group: str, base: type, built_in: Iterable[Any]) -> None:
        self._group = group
        self._base = base
        self.built_in: dict[str, Member] = {member.name: member for member in built_in}

    def add(self, *members: Any) -> None:
        """More of our own."""
        self.built_in |= {member.name: member for member in members}

    def __getitem__(self, name: str) -> Member:
        if name in self.built_in:
            return self.built_in[name]
        return self._load(self._entry_points[name])

    def __contains__(self, name: object) -> bool:
        return name in self.built_in or name in self._entry_points

    def __iter__(self) -> Iterator[str]:
        return iter(self.built_in | dict.fromkeys(sorted(self._entry_points)))

    def __len__(self) -> int:
        return len(list(iter(self)))

    def usable(self) -> list[Member]:
        """All members, but for those of packages that do not load."""
        members = []
        for name in self:
            with suppress(ChallengeError):
                members.append(self[name])
        return members

    @cached_property
    def _entry_points(self) -> dict[str, "EntryPoint"]:
        from importlib.metadata import entry_points  # slow to import, and seldom needed

        return {point.name: point for point in entry_points(group=self._group)}

    def _load(self, point: "EntryPoint") -> Member:
        try:
            member = point.load()
        except Exception as error:
            raise self._faulty(point, f"it raises {error!r}") from error
        if not issubclass(member if isinstance(member, type) else type(member), self._base):
            raise self._faulty(point, f"it is no {self._base.__name__}")
        if member.name != point.name:
            raise self._faulty(point, f"its name is {member.name}")
        return member

    def _faulty(self, point: "EntryPoint", why: str) -> ChallengeError:
        cause = f"{point.name} cannot be loaded from {point.value}: {why}"
        return ChallengeError(Problem("faulty_plugin", cause, "Correct or remove that package."))
