"""Joining what a file settles with what the mentor said, and asking for the rest."""

import re
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.errors import Refusal
from engine.motion.recording import SIDES, Side
from engine.readers import cells, columns, names
from engine.readers.mapping import (
    NONE,
    ORIENTATIONS,
    SECONDS,
    Answers,
    Question,
    Source,
    Tool,
    choice,
)

# Seconds since 1970, for any recording made between 2001 and 2096.
EPOCH_S = (1e9, 4e9)
PROPOSED_RATE_HZ = 30.0
RATE = Question("rate", "How many rows are there in a second?", "--rate HZ")


@dataclass(frozen=True)
class Plan:
    """How to read a file. Where there is a question, `answers` holds a proposal."""

    answers: Answers  # its hands are Tools, or None
    questions: tuple[Question, ...]
    notes: tuple[str, ...]

    @property
    def hands(self) -> dict[Side, Tool]:
        return {s: tool for s in SIDES if isinstance(tool := getattr(self.answers, s), Tool)}


def settle(source: Source, given: Answers, file_name: str) -> Plan:
    planner = _Planner(source, given)
    hands = planner.hands(file_name)
    planner.units(hands)
    planner.clock(hands)
    oriented: dict = {side: planner.orient(tool) for side, tool in hands.items()}
    answers = replace(planner.answers, **{**dict.fromkeys(SIDES), **oriented})
    if len(rotations := {tool.rotation for tool in oriented.values()} - {None}) == 1:
        answers = replace(answers, orientation=rotations.pop())
    return Plan(answers, tuple(dict.fromkeys(planner.questions)), tuple(planner.notes))


class _Planner:
    def __init__(self, source: Source, given: Answers) -> None:
        self.source, self.given = source, given
        self.answers = given.over(source.settled)
        self.questions: list[Question] = []
        self.notes = list(source.notes)

    def hands(self, file_name: str) -> dict[Side, Tool]:
        source = self.source
        try:
            hands = self._nameless_hand(file_name) or self._named_hands(self.answers)
        except Refusal:
            # An option meant for other files in the same import must not cost this one.
            if not source.settled.names_hands:
                raise
            hands = self._named_hands(source.settled)
            self.notes.append("It names its own hands, so --left and --right were not used.")
        if source.hands_note and not self.given.names_hands:
            self.notes.append(source.hands_note)
        by_file = names.side_of_file(file_name)
        is_single = len(source.tools[: source.moving]) == 1 and not source.settled.names_hands
        if by_file and is_single and (len(hands) == 1 or not source.tools_are_guessed):
            # Files of one hand each share their columns and answers; the name tells the hand.
            if hands and by_file not in hands:
                self.notes.append(f"It is taken as the {by_file} hand, as its name says.")
            return {by_file: next(iter(hands.values()), source.tools[0])}
        if len(hands) == 1 < len(source.tools[: source.moving]) and not self.given.names_hands:
            self.notes.append(
                "Only one of its tools is named as a hand; to use another, give --left and --right."
            )
        if hands:
            return hands
        self.questions.append(self._ask_hands())
        likely: dict = source.likely or dict(
            zip(
                (by_file or "right",) if len(source.tools) == 1 else SIDES,
                (tool.name for tool in source.tools),
                strict=False,
            )
        )
        return self._named_hands(Answers(**likely))

    def _nameless_hand(self, file_name: str) -> dict[Side, Tool]:
        """A lone tool with no name goes by its file's or its columns', as in dvrk_psm2.csv."""
        if [tool.name for tool in self.source.tools] != ["tool"]:
            return {}
        (tool,) = self.source.tools
        known = " ".join(cells.words(f"{names.stem(file_name)} {tool.position[0]}"))
        sides = [
            side
            for side in SIDES
            if isinstance(said := getattr(self.given, side), str)
            and "," not in said
            and f" {' '.join(cells.words(said))} " in f" {known} "
        ]
        return {sides[0]: tool} if len(sides) == 1 else {}

    def _ask_hands(self) -> Question:
        tools = tuple(tool.name for tool in self.source.tools)
        hands = tools[: self.source.moving]
        spelt_out = "--left or --right with its columns, as X,Y,Z/ORIENTATION/GRIPPER"
        if not tools:
            return Question("hands", "Which columns hold each hand?", spelt_out)
        if len(hands) == 1:
            name = _typed(hands[0])
            text = f"Which hand holds {'the tool' if name == 'tool' else hands[0]}?"
            return Question("hands", text, f"--left {name} or --right {name}", tools)
        listed = ", ".join(map(_typed, tools))
        option = f"--left NAME and/or --right NAME (from {listed})"
        return Question("hands", "Which tool is in which hand?", option, tools)

    def _named_hands(self, answers: Answers) -> dict[Side, Tool]:
        said = {side: getattr(answers, side) for side in SIDES}
        hands = {s: self._tool(tool, s) for s, tool in said.items() if tool not in (None, NONE)}
        if len({(t.position, t.turn_column and t.name) for t in hands.values()}) < len(hands):
            raise Refusal(
                "Both hands are given the same tool; choose one for each, or leave one out."
            )
        return hands

    def _tool(self, said: str | Tool, side: Side) -> Tool:
        if isinstance(said, str):
            tools, wanted = self.source.tools, cells.key(said)
            wanted = wanted.removesuffix("transform") or wanted  # as a PLUS file spells its tools
            same = [tool for tool in tools if cells.key(tool.name) in (wanted, cells.key(said))]
            within = [tool for tool in tools if wanted and wanted in cells.key(tool.name)]
            # A dVRK arm publishes where it is told to go beside where it is.
            measured = [tool for tool in within if tool.name.endswith("measured_cp")]
            if "," not in said or same:
                if len(found := same or measured or within) != 1:
                    listed = ", ".join(_typed(tool.name) for tool in tools) or "its columns"
                    raise Refusal(
                        f"It has no one tool named {cells.shown(said)}; choose from {listed}."
                    )
                return found[0]
            position, orientation, gripper, *_ = [*said.split("/"), "", ""]
            turns = tuple(filter(None, orientation.split(",")))
            said = Tool(side, tuple(position.split(",")), turns, gripper or None)
        if len(said.position) != 3 or len(said.orientation) not in (0, *ORIENTATIONS):
            raise Refusal(
                f"The {side} hand needs three columns of position, and none, three, four or nine "
                "of orientation; choose them again."
            )
        position_columns = tuple(map(self._column, said.position))
        # A bag's columns keep their topic's clock and frame, however they were chosen.
        known = next((t for t in self.source.tools if t.position == position_columns), said)
        turn_columns = tuple(map(self._column, said.orientation))
        # A form sends back the rotation that was proposed, beside the one that was chosen.
        named = known.rotation if known is not said and turn_columns == known.orientation else None
        return replace(
            said,
            position=position_columns,
            orientation=turn_columns,
            rotation=named if self.given.orientation else said.rotation or named,
            turn_column=self._column(known.turn_column) if known.turn_column else None,
            gripper=self._column(said.gripper) if said.gripper else None,
            status=self._column(status) if (status := said.status or known.status) else None,
            time=self._column(known.time) if known.time else None,
            frame=known.frame,
        )

    def _column(self, said: str) -> str:
        known = self.source.columns
        if said in known:
            return said
        for name in known:
            if cells.key(name) == cells.key(said or ""):
                return name
        if said and said.strip().isdecimal() and 0 < int(said) <= len(known):
            return known[int(said) - 1]
        raise Refusal(
            f"It has no column {cells.shown(said or '')}; give a column's name or number."
        )

    def _sample(self, name: str) -> Floats:
        sample = self.source.sample(name)
        comma = cells.uses_decimal_comma(sample, by_default=True)
        values = np.array([cells.number(cell, comma) for cell in sample], float)
        return values[np.abs(values) < 1e20]

    def units(self, hands: dict[Side, Tool]) -> None:
        positions = [name for tool in hands.values() for name in tool.position]
        if len({columns.unit_in([name], columns.LENGTHS) for name in positions} - {None, "in"}) > 1:
            raise Refusal("Its positions are in different units; export them all in one.")
        units = self.answers.units or columns.unit_in(positions, columns.LENGTHS)
        if units is None:
            self.questions.append(choice("units", "In what unit are the positions?"))
            largest = max((np.abs(self._sample(n)).max(initial=0) for n in positions), default=0)
            units = "m" if largest < 3 else "mm"
        self.answers = replace(self.answers, units=units)

    def clock(self, hands: dict[Side, Tool]) -> None:
        settled, answers = self.source.settled, self.answers
        if any(tool.time for tool in hands.values()):
            answers = replace(answers, time=None, time_unit="s", rate=None)
        elif answers.time in (None, NONE):
            if answers.rate is None:
                self.questions.append(RATE)
            rate = answers.rate if self.given.time == NONE else settled.rate or answers.rate
            answers = replace(answers, time=NONE, rate=rate or PROPOSED_RATE_HZ)
        else:
            time = self._column(answers.time or "")
            answers = replace(answers, time=time, time_unit=self._time_unit(time), rate=None)
            # Whole numbers that count rows say nothing of time, but a rate does.
            if answers.time_unit is None:
                answers = replace(answers, time=NONE, rate=self.given.rate or PROPOSED_RATE_HZ)
        if self.given.rate not in (None, answers.rate):
            self.notes.append("It has its own times, so the rate that was given was not used.")
        self.answers = answers

    def _time_unit(self, name: str) -> str | None:
        if is_text_time(self.source, name):
            return "s"
        values = self._sample(name)
        middle = np.median(values) if len(values) else 0
        dated = [u for u, s in SECONDS.items() if s <= 1 and EPOCH_S[0] < middle * s < EPOCH_S[1]]
        steps = np.diff(values)
        step = float(np.median(np.abs(steps[steps != 0]))) if steps.any() else 1.0
        if stated := columns.unit_in([f"time {name}"], columns.DURATIONS):
            return stated
        # A billion seconds may also be a second in nanoseconds; the step tells which.
        if dated and step * SECONDS[dated[0]] <= 1:
            return dated[0]
        if self.answers.time_unit:
            return self.answers.time_unit
        if 2e-4 < step < 0.2:  # in any smaller unit this would be over 5,000 rows a second
            return "s"
        rate = self.given.rate if self.given.time is None else None
        if step == 1 and (rate or steps.all()):
            self.questions += [] if rate else [RATE]
            return None
        # A rate may be meant for other files, so it counts only where the times bear it out.
        for unit, size in SECONDS.items():
            if rate and abs(step * size * rate - 1) < 0.1:
                return unit
        self.questions.append(
            choice("time_unit", f"In what unit is the column {cells.shown(name)}?")
        )
        return next((unit for unit, size in SECONDS.items() if step * size < 0.2), "ns")

    def orient(self, tool: Tool) -> Tool:
        said = self.answers.orientation
        if said == NONE or not tool.orientation:
            return replace(tool, orientation=(), rotation=None)
        kinds = ORIENTATIONS[len(tool.orientation)]
        # Names such as "qw" leave no doubt, whereas roll, pitch and yaw only suggest an order.
        named = tool.rotation if tool.rotation in kinds else None
        rotation = said if said in kinds and (not named or len(kinds) > 2) else named
        if said in kinds and said != rotation:
            self.notes.append(f"Its columns name their own order, so {said} was not used.")
        if rotation is None:
            text = {
                4: "In what order are the quaternion's parts?",
                9: "Is the rotation matrix written by rows or by columns?",
                3: "What do the three angles turn about?",
            }[len(tool.orientation)]
            self.questions.append(choice("orientation", text, (*kinds, NONE)))
        if len(tool.orientation) == 3:
            titles = [name.replace("°", " deg") for name in tool.orientation]
            angles = columns.unit_in(titles, columns.ANGLES) or self.answers.angles
            sizes = np.abs(np.concatenate([self._sample(name) for name in tool.orientation]))
            if angles is None and ((sizes > 7) & (sizes <= 360)).sum() > 0.1 * len(sizes):
                angles = "degrees"
            if angles is None:
                self.questions.append(choice("angles", "Are the angles in degrees or radians?"))
            self.answers = replace(self.answers, angles=angles or "radians")
        return replace(tool, rotation=rotation or kinds[0])


def is_text_time(source: Source, name: str) -> bool:
    """Whether a column holds clock times, such as 14:03:07.25, rather than numbers."""
    return any(":" in cell for cell in source.sample(name)[:3])


def _typed(name: str) -> str:
    """A name as it would be typed in a shell."""
    return name if re.fullmatch(r"[\w/.-]+", name) else f'"{name}"'
