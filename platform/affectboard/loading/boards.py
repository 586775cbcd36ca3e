"""The folder's combined boards take over together with the tracks that they need."""

from ..challenges.models import Challenge


def adopt_boards(challenge: Challenge) -> None:
    """A board that names a track which still waits for its labels stays as it was."""
    tracks = set(challenge.tracks.values_list("slug", flat=True))
    earlier = {board["slug"]: board for board in challenge.boards}
    challenge.boards = [
        board if tracks.issuperset(board["tracks"]) else earlier.get(board["slug"], board)
        for board in challenge.loaded.get("boards", challenge.boards)
    ]
    challenge.save(update_fields=["boards"])
