"""All that a folder must pass before a site loads it."""

from ...contract.problems import ChallengeError, Problem
from ..folder import Challenge
from ..giveaways import refuse_giveaways
from ..overlaps import refuse_shared_inputs


def require_ready(challenge: Challenge) -> None:
    """Raise `ChallengeError` for faulty files, labels that can be guessed, or missing terms."""
    challenge.verify()
    refuse_giveaways(challenge)
    refuse_shared_inputs(challenge)
    if not challenge.text(challenge.definition.eula).strip():
        cause = "challenge.toml: the key eula is missing, or its file is empty"
        fix = "Name a Markdown file with the terms that participants sign."
        raise ChallengeError(Problem("missing_key", cause, fix))
