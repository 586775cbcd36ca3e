"""The keys under [papers]."""

from ..contract.sections import Section
from ..contract.values import Instant, SomeNames

MOST_FIELDS = 12
LONGEST_LABEL = 100


class PapersDefinition(Section, kw_only=True):
    """What teams must hand in and state."""

    deadline: Instant | None = None
    team_fields: SomeNames = []
    submission_fields: SomeNames = []
    needed_in: SomeNames = []  # the phases that rank no team without a paper

    def __post_init__(self) -> None:
        if not self.deadline and (self.team_fields or self.needed_in):
            raise ValueError("team_fields and needed_in go with a paper, so give its deadline")
        for labels in (self.team_fields, self.submission_fields):
            if len(labels) > MOST_FIELDS:
                raise ValueError(f"ask for at most {MOST_FIELDS} fields in each list")
            if any(len(one) > LONGEST_LABEL or "=" in one or "\n" in one for one in labels):
                raise ValueError(
                    f"a field's name is one line of up to {LONGEST_LABEL} characters, without ="
                )
