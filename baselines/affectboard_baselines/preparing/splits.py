"""Deal whole speakers into splits, so that each split gets its share of every class."""

from collections.abc import Sequence

import numpy as np

from affectboard_scoring.contract.arrays import Floats, Ints

_MOST_PASSES = 20


def split_speakers(counts: Floats, shares: Sequence[float], random: np.random.Generator) -> Ints:
    """Each speaker's split.

    `counts` is speakers by strata, such as classes, and there are three speakers or more.

    From a random deal, speakers are moved or swapped for as long as that brings the strata nearer
    their shares.
    """
    parts = counts / np.maximum(counts.sum(0), 1)
    wanted = np.array(shares) / sum(shares)
    splits = random.choice(len(wanted), len(parts), p=wanted)
    splits[random.permutation(len(parts))[: len(wanted)]] = range(len(wanted))
    excess = np.stack([parts[splits == split].sum(0) - share for split, share in enumerate(wanted)])
    # Moving to a split is swapping with a speaker there who has no clips.
    parts, splits = np.vstack([parts, np.zeros_like(excess)]), np.append(splits, range(len(wanted)))
    for _ in range(_MOST_PASSES):
        changed = False
        for speaker in random.permutation(len(counts)):
            home, given = splits[speaker], parts[speaker] - parts
            costs = np.where(
                splits == home, 0, (given * (given + excess[splits] - excess[home])).sum(1)
            )
            if (splits[: len(counts)] == home).sum() == 1:
                costs[len(counts) :] = 0
            other = costs.argmin()
            if costs[other] < -1e-12:
                excess[home] -= given[other]
                excess[splits[other]] += given[other]
                splits[speaker], changed = splits[other], True
                if other < len(counts):
                    splits[other] = home
        if not changed:
            break
    return splits[: len(counts)]
