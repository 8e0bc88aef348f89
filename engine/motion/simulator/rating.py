"""A simulated rater, who sees how a performance went and is not quite consistent."""

from collections import Counter

import numpy as np

from engine.motion.simulator.people import Form
from engine.motion.simulator.performance import Performance
from engine.motion.trial import Score


def rate(performance: Performance, form: Form, random: np.random.Generator) -> Score:
    """The six OSATS items, each from 1 to 5, and their total."""
    faults = Counter(fault.kind for fault in performance.faults)
    retries = len(performance.retries) / 2
    merits = {
        "tissue": (form.steadiness + form.precision) / 2
        - 0.2 * (faults["yank"] + faults["shake"] + faults["short_turn"]),
        "handling": (2 * form.precision + form.coordination) / 3 - 0.2 * faults["fumble"],
        "time_and_motion": form.pace - 0.15 * faults["detour"] - 0.06 * retries,
        "flow": (form.pace + form.coordination) / 2 - 0.2 * faults["pause"] - 0.08 * retries,
        "final_product": form.precision - 0.1 * (faults["short_turn"] + faults["yank"]),
    }
    merits["overall"] = float(np.mean(list(merits.values())))
    mood = random.normal(0, 0.22)
    items = {
        item: float(np.clip(round(1.1 + 3.9 * merit + mood + random.normal(0, 0.35)), 1, 5))
        for item, merit in merits.items()
    }
    return Score("OSATS", sum(items.values()), items)
