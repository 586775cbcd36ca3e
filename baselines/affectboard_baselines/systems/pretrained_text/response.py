"""How raters respond to speech over time: a filter that delays and smooths it."""

import numpy as np
from scipy import sparse
from scipy.optimize import nnls

from affectboard_scoring.contract.arrays import Floats

from ...features.bags import Sparse
from ...media.timeline import Timeline, owners, spans

# The filter is constant between these lags, in seconds. Negative ones let what follows inform a
# frame.
LAGS = np.array([-16, -8, -4, -2, -1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 12, 20])
BANDS = len(LAGS) - 1
INITIAL_RESPONSE = np.where((LAGS[:-1] >= 0) & (LAGS[1:] <= 6), np.diff(LAGS) / 6, 0)


def exposure(timeline: Timeline, response: Floats) -> Sparse:
    """Frames by utterances: how much of each is felt.

    `response` is the filter's weight in each band of lags.
    """
    said = [
        (utterance.start, utterance.end)
        for transcript in timeline.transcripts
        for utterance in transcript
    ]
    starts, ends = np.reshape(said, (-1, 2)).T
    ends = np.maximum(ends, starts + timeline.step)
    recordings = owners([len(transcript) for transcript in timeline.transcripts])
    used = np.flatnonzero(response)
    firsts = timeline.rows_from(recordings, starts + LAGS[used[0]])
    lengths = timeline.rows_from(recordings, ends + LAGS[used[-1] + 1]) - firsts
    rows, so_far = spans(firsts, lengths), np.concatenate([[0], response.cumsum()])
    times = timeline.times()[rows]
    since_start, since_end = (
        np.interp(times - np.repeat(edge, lengths), LAGS, so_far) for edge in (starts, ends)
    )
    by_column = (
        (since_start - since_end).astype(np.float32),
        rows,
        np.concatenate([[0], lengths.cumsum()]),
    )
    return sparse.csc_array(by_column, shape=(timeline.rows, len(said))).tocsr()


def fitted_response(timeline: Timeline, ratings: Floats, labels: Floats) -> Floats:
    """The non-negative filter that best turns the utterances' ratings into the labels.

    Both have a column for each target.
    """
    bands = np.stack([exposure(timeline, band) @ ratings for band in np.eye(BANDS)], axis=-1)
    gram, cross = np.zeros((BANDS, BANDS)), np.zeros(BANDS)
    for target, column in enumerate(labels.T):
        known = ~np.isnan(column)
        felt = bands[known, target] - bands[known, target].mean(0)
        weight = 1 / (column[known].var() or 1)
        gram += weight * felt.T @ felt
        cross += weight * felt.T @ column[known]
    root = np.linalg.cholesky(gram + np.eye(BANDS) * (1e-6 * gram.trace() + 1e-12))
    response = nnls(root.T, np.linalg.solve(root, cross))[0]
    return response / response.sum() if response.any() else INITIAL_RESPONSE


def delay_of(response: Floats) -> float:
    """The median lag."""
    return float(np.interp(0.5, np.concatenate([[0], response.cumsum()]), LAGS))
