"""What must be known to read a file, what the file settles, and what is left to ask."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from engine.errors import Refusal
from engine.motion.recording import Side
from engine.readers.cells import key

MILLIMETRES = {"m": 1000.0, "cm": 10.0, "mm": 1.0, "in": 25.4}
SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0}
NONE = "none"  # as an answer: the file has no such thing, or it is to be left out
_AXES = ("xyz", "zyx", "xzy", "yxz", "yzx", "zxy", "zyz", "zxz")
# By the number of columns. Euler axes are in the columns' order: small letters turn about fixed
# axes and capitals about the tool's own, so "euler-xyz" is roll, pitch and yaw.
ORIENTATIONS = {
    9: ("matrix", "matrix-by-columns"),
    4: ("xyzw", "wxyz"),
    3: (
        *(f"euler-{axes}" for order in _AXES for axes in (order, order.upper())),
        "rotation-vector",
    ),
}
WESTERN = "cp1252"
# What Excel's plain CSV is written in, around the world.
CODE_PAGES = (
    WESTERN,
    *(f"cp{number}" for number in (1250, 1251, 1253, 1254, 1255, 1256, 1257, 932, 949, 850)),
    *("gb18030", "big5", "mac-roman"),
)
CHOICES = {
    "units": tuple(MILLIMETRES),
    "time_unit": tuple(SECONDS),
    "orientation": (*(kind for kinds in ORIENTATIONS.values() for kind in kinds), NONE),
    "angles": ("degrees", "radians"),
    "dates": ("day-first", "month-first", "year-first"),
    "label_times": ("frames", "seconds"),
    "encoding": CODE_PAGES,
}


@dataclass(frozen=True)
class Tool:
    """The columns of one tracked thing."""

    name: str
    position: tuple[str, ...]
    orientation: tuple[str, ...] = ()
    gripper: str | None = None
    status: str | None = None
    rotation: str | None = None  # one of ORIENTATIONS, where the columns' names settle it
    time: str | None = None  # where it has a clock of its own, as a bag's topics do
    frame: str = ""  # its coordinate frame, where the file names one
    # Where tools take turns in the same columns: the column that says whose a row is.
    turn_column: str | None = None

    @classmethod
    def of(cls, given: dict[str, Any]) -> "Tool":
        """From JSON."""
        columns: dict = {part: tuple(given.get(part) or ()) for part in ("position", "orientation")}
        return cls(**given | columns)


@dataclass(frozen=True)
class Answers:
    """What the mentor says about a file. None leaves it to the file, or to a question."""

    # A tool's name; or columns, as "x,y,z/qx,qy,qz,qw/jaw" or as a Tool; or NONE.
    left: str | Tool | None = None
    right: str | Tool | None = None
    units: str | None = None
    time: str | None = None  # a column, or NONE to go by `rate`
    time_unit: str | None = None
    rate: float | None = None  # rows per second
    orientation: str | None = None
    angles: str | None = None
    device: str | None = None  # a name for the rig; only trials from one rig are compared
    # The rest concern one import, and are not saved with a mapping.
    task: str | None = None
    trainee: str | None = None
    dates: str | None = None
    label_times: str | None = None
    encoding: str | None = None  # of a roster or label file that is not Unicode
    rubric: str | None = None
    replace: bool | None = None  # whether a sheet may change what an earlier one said

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                raise Refusal(f"For {option(name)}, choose one of {', '.join(choices)}.")
        if self.rate is not None and not (
            isinstance(self.rate, int | float) and 0 < self.rate <= 100_000
        ):
            raise Refusal("The rate must be a number of rows per second, above zero.")

    def given(self) -> dict[str, Any]:
        """As JSON, without what is unanswered."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    @classmethod
    def of(cls, given: dict[str, Any]) -> "Answers":
        """From JSON, as `given` or a form makes it. A blank is no answer."""
        known = {each.name for each in fields(cls)}
        values = {name: v for name, v in given.items() if name in known and v not in (None, "")}
        for side in ("left", "right"):
            if isinstance(tool := values.get(side), dict):
                values[side] = Tool.of({"name": side, **tool})
        return cls(**values)

    def over(self, other: "Answers") -> "Answers":
        """These answers, and the other's where these are silent. The hands go as a pair."""
        if self.names_hands:
            other = replace(other, left=None, right=None)
        return replace(other, **{name: v for name, v in vars(self).items() if v is not None})

    @property
    def names_hands(self) -> bool:
        return self.left is not None or self.right is not None

    def mapping(self) -> "Answers":
        """The part that holds for every file of a kind."""
        once = ("task", "trainee", "dates", "label_times", "encoding", "rubric", "replace")
        return replace(self, **dict.fromkeys(once))


@dataclass(frozen=True)
class Question:
    field: str  # of Answers; "hands" stands for left and right
    text: str  # for the page
    option: str  # for the command line
    choices: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()  # for the choices' buttons, where their names say too little


def option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def choice(name: str, text: str, choices: Sequence[str] = ()) -> Question:
    choices = tuple(choices or CHOICES[name])
    listed = "|".join(choices[:5]) + ("|…" if len(choices) > 5 else "")
    return Question(name, text, f"{option(name)} {listed}", choices)


class Unanswered(Refusal):
    """The file is sound, but reading it would take a guess."""

    def __init__(self, questions: Sequence[Question]) -> None:
        self.questions = tuple(questions)
        super().__init__(asking(questions))


def asking(questions: Sequence[Question]) -> str:
    """One sentence that names the options that are needed."""
    unknown = ", and ".join(q.text[0].lower() + q.text[1:].rstrip("?") for q in questions)
    return f"It needs an answer ({unknown}?); give {' and '.join(q.option for q in questions)}."


@dataclass(frozen=True, eq=False)
class Source:
    """A file of samples in any format, opened but not yet read."""

    layout: str  # such as "JIGSAWS" or "ROS bag"
    columns: list[str]
    tools: list[Tool]  # the likeliest first
    # Whole columns by name: those of the first list as floats, of the second as strings.
    read: Callable[[Sequence[str], Sequence[str]], dict[str, Any]]
    sample: Callable[[str], list[str]]  # a column's first cells
    settled: Answers = field(default_factory=Answers)
    likely: dict[Side, str] = field(default_factory=dict)  # tools to propose as the hands
    counter: str | None = None  # a column that counts frames, and so shows skipped rows
    notes: tuple[str, ...] = ()
    hands_note: str = ""  # how the settled hands are known, where that is worth saying
    tools_are_guessed: bool = False  # from the number of columns alone
    moving: int | None = None  # how many of the first tools may be hands, if not all

    @property
    def kind(self) -> str:
        """Equal for files that one saved mapping fits."""
        return fingerprint([self.layout, *self.columns])


def fingerprint(names: Sequence[str]) -> str:
    return hashlib.sha256("\n".join(sorted(map(key, names))).encode()).hexdigest()[:16]
