from collections import Counter
from itertools import pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.motion.gestures import gesture_name, repetition_noun
from engine.motion.repetitions import Cycle, cut_repetitions, fill_repetition, learn_cycle
from engine.motion.structure_model import StructureModel
from engine.motion.trial import Gesture, Span

# Set up, then aim, Drive, pull and hand over, then leave. Capitals last longer.
CLEAN = "saDphaDphaDphaDpl"


def gestures(letters):
    made, at = [], 0.0
    for letter in letters:
        made.append(Gesture(at, at := at + (6 if letter.isupper() else 3), letter))
    return made


def cut(cycle, letters):
    repetitions = cut_repetitions(cycle, gestures(letters))
    return " ".join("".join(g.label for g in each.gestures) for each in repetitions)


def test_one_trial_shows_the_cycle():
    assert learn_cycle([gestures(CLEAN)]) == Cycle(("a",), "D", ("p", "h"))


@pytest.mark.parametrize(
    ("letters", "expected"),
    [
        pytest.param(CLEAN, "aDph aDph aDph aDp", id="clean"),
        pytest.param("saDaDaDphaDpl", "aDaDaDph aDp", id="retries"),
        pytest.param("saDphaDoDpl", "aDph aDoDp", id="a retry by way of an unknown step"),
        pytest.param("saDpDphaDpl", "aDpDph aDp", id="a second push"),
        pytest.param("saDphphaDpl", "aDphph aDp", id="a second pull"),
        pytest.param("saDpaDphDphaDl", "aDp aDph Dph aD", id="skipped steps"),
        pytest.param("saDphaphaDpl", "aDph aph aDp", id="an unlabelled core"),
        pytest.param("saDphoaDpl", "aDph oaDp", id="an extra preparation"),
        pytest.param("saDphal", "aDph", id="an abandoned start"),
        pytest.param("sal", "sal", id="no core at all"),
    ],
)
def test_cutting(letters, expected):
    assert cut(learn_cycle([gestures(CLEAN)]), letters) == expected


@pytest.mark.parametrize(
    ("letters", "expected"),
    [
        pytest.param("abcabcTabcTl", "abcabcT abcT", id="a restart"),
        pytest.param("TabcTabcTl", "abcT abcT", id="a pull while setting up"),
        pytest.param("abcTcabcTl", "abcTc abcT", id="a hand-over that reuses a label"),
        pytest.param("abcTbcTl", "abcT bcT", id="a skipped opening"),
    ],
)
def test_cutting_a_cycle_that_ends_with_its_core(letters, expected):
    assert cut(learn_cycle([gestures("abcTabcTl")]), letters) == expected


def test_an_occasional_step_rounds_off_the_repetition_before_it():
    cycle = learn_cycle([gestures(each) for each in (CLEAN, CLEAN, "saDpthoaDpthaDphaDpl")])
    assert cut(cycle, "saDptoaDptl") == "aDpt oaDpt"


def test_a_long_opening_step_and_many_retries_do_not_move_the_core():
    messy = ["sADADphoADhADphADpl", "soADphAhADphADoDphADl", "sADphADpADADphoADpl"]
    cycle = learn_cycle([gestures(each) for each in messy])
    assert cycle.core == "D"
    assert [len(cut(cycle, each).split()) for each in messy] == [4, 4, 4]


def test_of_two_long_steps_the_earlier_is_the_core():
    assert learn_cycle([gestures("saDPhaDPhaDPhaDPl")]).core == "D"


def test_a_long_hand_over_is_not_the_core():
    assert learn_cycle([gestures("sadpHadpHadpl")]).following[-1] == "H"


def test_a_skipped_hand_over_straight_after_the_core():
    assert cut(learn_cycle([gestures("sadPhadPhadPl")]), "sadPadPhadPl") == "adP adPh adP"


@pytest.mark.parametrize("trials", [[], ["a"], ["abcd", "abbcd", "abcbcd", "abcd"], ["abacde"]])
def test_a_task_without_cycles(trials):
    assert learn_cycle([gestures(each) for each in trials]) is None
    assert cut(None, "abcbcd") == "abcbcd"


@pytest.mark.parametrize(
    ("letters", "expected"), [("spppl", "p p p"), ("aBaBaB", "aB aB aB"), ("pp", "p p")]
)
def test_the_shortest_cycles(letters, expected):
    assert cut(learn_cycle([gestures(letters)]), letters) == expected


@given(st.lists(st.text("aDphosl", min_size=1, max_size=25), min_size=1, max_size=4))
def test_repetitions_are_consecutive_whatever_the_labels(trials):
    cycle = learn_cycle([gestures(each) for each in trials])
    for letters in trials:
        repetitions = cut_repetitions(cycle, gestures(letters))
        assert repetitions
        assert all(each.gestures for each in repetitions)
        assert all(one.end_s == other.start_s for one, other in pairwise(repetitions))


def test_set_bounds_divide_a_gesture():
    filled = fill_repetition(Span(3, 8), gestures("saDp"))
    assert filled.gestures == (Gesture(3, 6, "a"), Gesture(6, 8, "D"))


def test_words():
    assert gesture_name("G3", "Needle_Passing") == "pushing the needle through"
    assert gesture_name("Lift the pad", "Suturing") == "Lift the pad"
    assert repetition_noun(StructureModel(Cycle(("G2",), "G3", ())), "Suturing", True) == "stitches"
    assert repetition_noun(StructureModel(Cycle(("a",), "b", ())), "Suturing") == "repetition"
    assert repetition_noun(StructureModel(), "Suturing") == "repetition"


def test_another_exercises_numbers_get_no_words_of_suturing():
    assert gesture_name("G3", "Peg transfer") == "G3"
    assert repetition_noun(StructureModel(Cycle(("G2",), "G3", ())), "Peg transfer") == "repetition"


@pytest.mark.parametrize(
    ("task", "core", "noun", "counts"),
    [
        ("suturing", "G3", "stitch", {4: 38}),
        # One trial's labels show a single pull, and another's three.
        ("knot_tying", "G15", "throw", {2: 34, 1: 1, 3: 1}),
    ],
)
def test_real_cycles(request, task, core, noun, counts):
    sequences = [trial.gestures for trial in request.getfixturevalue(task) if trial.gestures]
    cycle = learn_cycle(sequences)
    assert (cycle.core, repetition_noun(StructureModel(cycle), task)) == (core, noun)
    assert Counter(len(cut_repetitions(cycle, each)) for each in sequences) == counts


def retried_trial(random):
    """Four rounds. Orienting (o) and moving back (m) come only now and then, mostly in retries."""
    letters = "s"
    for last in (False, False, False, True):
        letters += "o" * (random.random() < 0.3) + "AD"
        while random.random() < 0.45:
            letters += random.choice(["AD", "oAD", "oD", "mAD"])
        letters += "p" if last else "ph"
    return letters + "l"


@pytest.mark.parametrize("seed", range(5))
def test_the_steps_of_frequent_retries_are_no_part_of_the_cycle(seed):
    random = Random(seed)
    trials = [retried_trial(random) for _ in range(28)]
    cycle = learn_cycle([gestures(each) for each in trials])
    assert cycle.steps == ("A", "D", "p", "h")
    assert {len(cut(cycle, each).split()) for each in trials} == {4}


def test_a_long_step_that_trials_may_end_without_is_not_the_core():
    trials = ["sadPhadPhadPl"] * 4 + ["sadPhadPhadl"]
    cycle = learn_cycle([gestures(each) for each in trials])
    assert cut(cycle, trials[-1]) == "adPh adPh ad"


def test_the_order_of_steps_does_not_depend_on_how_long_the_setting_up_was():
    trials = ["saphaDphaDpl", "swxyzaDphaDphaDpl", "saDphaDphaDpl"]
    assert learn_cycle([gestures(each) for each in trials]).steps == ("a", "D", "p", "h")
