from itertools import permutations, product

import pytest

from engine.assessment.progress import CUSUM_LIMIT, Band, Mark, cusum, default_mark, streaks, trend
from engine.errors import Refusal


def test_a_trend_takes_five_attempts_and_follows_the_better_side():
    assert trend([9, 7, 5, 3], "lower", None) == "too few"
    assert trend([9, 7, 5, 3, 1], "lower", None) == "improving"
    assert trend([9, 7, 5, 3, 1], "higher", None) == "worsening"
    assert trend([9, -7, 5, -3, 1], "neither", Band(-1, 0, 1)) == "improving"


@pytest.mark.parametrize(
    "orders", [list(permutations(range(6))), list(product((0, 1, 2), repeat=5))]
)
def test_chance_alone_gives_a_trend_at_most_once_in_twenty(orders):
    claimed = sum(trend(order, "lower", None) != "unclear" for order in orders)
    assert claimed <= 0.05 * len(orders)


def test_doing_better_than_the_reference_meets_the_default_mark():
    band = Band(10, 15, 20)
    assert [default_mark(band, side).is_met(5) for side in ("lower", "higher", "neither")] == [
        True,
        False,
        False,
    ]
    assert default_mark(band, "lower").running == 2
    assert streaks([True, False, True, True]) == [1, 0, 1, 2]


def test_the_cusum_forgives_early_misses_and_needs_five_in_a_row():
    sums = cusum([False] * 6 + [True] * 5 + [False])
    assert sums[:6] == [0] * 6
    assert sums[9] < CUSUM_LIMIT <= sums[10]
    assert sums[11] == pytest.approx(sums[10] - 1.204, abs=1e-3)


@pytest.mark.parametrize("values", [(None, None, 2), (3, 2, 2), (1, 2, 0), (float("nan"), None, 2)])
def test_a_senseless_mark_is_refused(values):
    with pytest.raises(Refusal):
        Mark(*values)
