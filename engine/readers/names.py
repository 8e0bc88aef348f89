"""What a file's name says about its trial."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from engine.motion.recording import Side
from engine.readers.cells import tidy

JIGSAWS = "JIGSAWS"
UNASSIGNED_TASK = "Unassigned"
UNKNOWN_TRAINEE = "Unknown"
VIDEOS = (".avi", ".mp4", ".mov", ".mkv", ".m4v", ".webm", ".mpg", ".wmv")
_SUFFIX = re.compile(
    r"(\.(igs|seq|txt|csv))?\.(txt|csv|tsv|tab|dat|log|xlsx|xlsm|xls|ods|bag|db3|mcap|mha|mhd"
    + "".join(f"|{suffix[1:]}" for suffix in VIDEOS)
    + ")$",
    re.IGNORECASE,
)
_HAND = re.compile(
    r"(^|[ _.-]\(?|(?-i:(?<=[a-z\d])(?=[LR])))(left|right)([ _-]?hand)?\)?(?=$|[ _.-])|[_-]([lr])$",
    re.IGNORECASE,
)
_LABELS = re.compile(
    r"([ _.-](labels?|gestures?|transcri(pt|ption)s?|annotations?))+$", re.IGNORECASE
)
_CAMERA = re.compile(r"[ _.-](capture|cam|camera|video) ?\d*$", re.IGNORECASE)
_PATTERNS = (
    r"(?P<task>.+)_(?P<trainee>S\d+)_T(?P<attempt>\d{1,4})",  # COMPASS
    r"(?P<trainee>X\d\d)_(?P<task>.+)_(?P<attempt>\d\d)",  # ROSMA
    r"(?P<task>.+)_(?P<trainee>[A-Z])(?P<attempt>\d{3})",  # JIGSAWS
)
# Outside JIGSAWS, P002 is more likely the second participant than trainee P's second attempt.
_COUNTING_LETTERS = ("P", "R", "S", "T")  # participant, run, subject or session, trial


@dataclass(frozen=True)
class Identity:
    task: str | None = None
    trainee: str | None = None
    attempt: int | None = None


def suffix(file_name: str) -> str:
    return PurePosixPath(file_name).suffix.lower()


def base_name(file_name: str) -> str:
    return tidy(file_name.replace("\\", "/").rsplit("/", 1)[-1])


def folders(file_name: str) -> tuple[str, ...]:
    """The folders and zips that a file lies in."""
    parts = file_name.replace("\\", "/").split("/")[:-1]
    return tuple(re.sub(r"(?i)\.zip$", "", tidy(part)) for part in parts if part.strip(". "))


def stem(file_name: str) -> str:
    """A trial's name: its file's, without folders or extension."""
    # ROS 2 records into a folder, and numbers the files in it after that.
    if (part := bag_part(file_name)) and (bag := PurePosixPath(part[0])).name == bag.parent.name:
        return tidy(bag.name) or "Trial"
    return _SUFFIX.sub("", base_name(file_name)).strip() or "Trial"


def bag_part(file_name: str) -> tuple[str, int] | None:
    """The bag that a file may be a part of, with its folders, and the part's number."""
    found = re.fullmatch(r"(.+)_(\d{1,5})\.(db3|mcap)", file_name, re.IGNORECASE)
    return (found[1], int(found[2])) if found else None


def side_of_file(file_name: str) -> Side | None:
    sides = {(found[2] or found[4])[0].lower() for found in _HAND.finditer(stem(file_name))}
    return None if len(sides) != 1 else "left" if "l" in sides else "right"


def without_side(name: str, otherwise: str = "") -> str:
    return _HAND.sub("", name).strip(" _.-") or otherwise or "Trial"


def two_handed_trial(file_name: str) -> str:
    """The trial that one hand's file belongs to: run7 for run7_left.csv or run7/left.csv."""
    return without_side(stem(file_name), "".join(folders(file_name)[-1:]))


def surroundings(*places: str) -> set[str]:
    """Folders' or people's names as they are compared. A folder for one hand says nothing."""
    return {loosely(without_side(place)) for place in places if _HAND.sub("", place)}


def loosely(name: str) -> str:
    """A name without its case, separators and leading zeros, which people and Excel change."""
    numbered = re.sub(r"0*(\d+)", r"#\1", name.casefold())
    return re.sub(r"[\s_.-]", "", numbered)


def in_order(name: str) -> list[str]:
    """A key that sorts run2 before run10, so that attempts are numbered as they were made."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name.casefold()).split("/")


def labelled_trial(file_name: str) -> str:
    return _LABELS.sub("", stem(file_name))


def filmed_trial(file_name: str) -> str:
    return _CAMERA.sub("", stem(file_name))


def identity(name: str, device: str = JIGSAWS) -> Identity:
    for pattern in _PATTERNS:
        found = re.fullmatch(pattern, name, re.IGNORECASE)
        if found and (device == JIGSAWS or found["trainee"].upper() not in _COUNTING_LETTERS):
            return Identity(found["task"], found["trainee"].upper(), int(found["attempt"]) or None)
    return Identity()
