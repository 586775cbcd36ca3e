import numpy as np

from affectboard_scoring.resampling.statistics import significant_gains


def test_the_correction_holds_false_findings_to_five_percent_and_still_finds_real_ones():
    random, false_findings = np.random.default_rng(0), 0
    for _ in range(100):
        gains = random.normal(size=100)
        gains[0] = 6
        found = significant_gains(gains, gains[:, None] + random.normal(size=(100, 1000)))
        assert found[0]
        false_findings += found[1:].any()
    assert false_findings <= 5
