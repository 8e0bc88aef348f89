import io

import pytest
from xlsxwriter import Workbook

from benchmarks.real_data import SCALES
from engine.errors import Refusal
from engine.readers.formats import open_file
from engine.readers.mapping import Answers, Unanswered
from tests.readers.files import write

ROSTER = """trial,trainee,level,date,OSATS
a,José Núñez,expert,2024-03-14,26.5
b,Zoë,novice,2024-04-02,13
"""


def roster(folder, content, **answers):
    return open_file(write(folder, "a.csv", content), "a.csv").read(Answers(**answers), SCALES)


def labels(folder, content, **answers):
    name = "one_labels.csv"
    return open_file(write(folder, name, content), name).read(name, Answers(**answers))


def test_scores_that_start_with_two_numbers_are_no_labels(tmp_path):
    (entry,) = roster(tmp_path, "OSATS,attempt,trial\n12,14,a\n9,15,b\n").entries[:1]
    assert (entry.trial, entry.scores[0]["total"]) == ("a", 12)


def before(titles, cells):
    header, *rows = ROSTER.splitlines()
    return "\n".join([f"{titles},{header}", *(f"{cells},{row}" for row in rows)])


def dated(first, second):
    return ROSTER.replace("2024-03-14", first).replace("2024-04-02", second)


@pytest.mark.parametrize(
    "content",
    [
        ROSTER,
        ROSTER.encode("cp1252"),
        ROSTER.encode("utf-16"),
        ROSTER.replace("é", "e\u0301"),
        ROSTER.replace("Zoë", "Zoë\0"),
        "Course list\n\n" + ROSTER.replace(",", ";").replace(".", ",").replace("\n", ";\r\n"),
        ROSTER.replace("expert", " E ").replace("novice", "Novice"),
        ROSTER.replace("trial,trainee", "File Name,Participant ID").replace("\na,", "\na.csv,"),
        ROSTER.replace("OSATS", "GRS total (6-30)"),
        ROSTER.replace("OSATS", "OSATS,Start date,End date,Phase"),
        ROSTER.replace("OSATS", "OSATS score /30"),
        ROSTER.replace("OSATS", "OSATS total (max 30),Total time"),
        ROSTER.replace(",", ";").replace(";13", ";13,0"),
        before("Experience,Day", "5,Monday"),
        before("Date (of birth)", "1990-01-02"),
        before("Trial", "1").replace(",trial,", ",File,"),
        before("Start time,End time,Phase", "10:00,10:05,1"),
        dated("Thu 14/03/2024", "10:15 02/04/2024"),
        dated("140324", "020424"),
        dated("14/03/2024", "02/04/2024"),
        dated("3/14/24", "4/2/24"),
        dated("14.03.2024", "2.4.2024"),
        dated("14 Mar 2024", '"April 2, 2024"'),
        dated("45365", "2024-04-02 00:00:00"),
    ],
)
def test_rosters_as_people_save_them(tmp_path, content):
    found = roster(tmp_path, content)
    assert [
        (e.trial, e.facts, e.scores[0]["rubric"], e.scores[0]["total"]) for e in found.entries
    ] == [
        ("a", {"trainee": "José Núñez", "level": "expert", "date": "2024-03-14"}, "OSATS", 26.5),
        ("b", {"trainee": "Zoë", "level": "novice", "date": "2024-04-02"}, "OSATS", 13),
    ]


@pytest.mark.parametrize("name", ["Zoë Fürü-Riçtésâ", "王小明", "Иван 🩺"])
def test_names_in_utf8_stay_as_they_are(tmp_path, name):
    assert roster(tmp_path, f"trainee,level\n{name},E\n").entries[0].facts["trainee"] == name


@pytest.mark.parametrize("name", ["Hélène Lefèvre", "Søren Åberg", "João Gonçalves"])
def test_western_names_in_excels_plain_csv_need_no_answer(tmp_path, name):
    found = roster(tmp_path, f"trainee,level\n{name},E\n".encode("cp1252"))
    assert found.entries[0].facts["trainee"] == name


def test_an_ambiguous_date_is_asked_about(tmp_path):
    content = dated("03/04/2024", "05/05/2024")
    with pytest.raises(Unanswered, match=r"03/04/2024” on line 2.*--dates"):
        roster(tmp_path, content)
    for order, day in (("day-first", "2024-04-03"), ("month-first", "2024-03-04")):
        assert roster(tmp_path, content, dates=order).entries[0].facts["date"] == day


def test_a_short_year_may_come_first(tmp_path):
    content = dated("24-03-14", "24-04-02")
    with pytest.raises(Unanswered, match="the day or the year"):
        roster(tmp_path, content)
    assert roster(tmp_path, content, dates="year-first").entries[0].facts["date"] == "2024-03-14"


def test_a_total_that_its_marks_contradict_is_refused(tmp_path):
    header = "trial,Tissue,Handling,Time & motion,Flow,Overall,Final product,OSATS"
    found = roster(tmp_path, f"{header}\na,3,3,3,3,3,3,28\nb,3,3,3,3,3,3,18")
    assert [entry.trial for entry in found.entries] == ["b"]
    assert "total 28, but marks that add up to 18" in found.problems[0]


def test_a_trainee_called_sum_is_no_row_of_sums(tmp_path):
    found = roster(tmp_path, "trainee,level,attempt,OSATS\nSum,N,1,12\nLee,E,1,25\nSum,,,37")
    assert ([entry.facts["trainee"] for entry in found.entries], found.problems) == (
        ["Sum", "Lee"],
        [],
    )


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        ("expert", "guru", "level “guru”"),
        ("2024-03-14", "March", "date “March”"),
        ("26.5", "85", "outside 6 to 30"),
        ("26.5", "good", "“good”"),
        ("José Núñez", "Núñez, José", "more values"),
    ],
)
def test_a_bad_row_costs_only_itself(tmp_path, good, bad, cause):
    found = roster(tmp_path, ROSTER.replace(good, bad))
    assert [entry.trial for entry in found.entries] == ["b"]
    assert found.problems[0].startswith("Line 2")
    assert cause in found.problems[0]


@pytest.mark.parametrize(
    ("content", "rubric", "total"),
    [
        ("a\t\tN\t13\t\t3\t2\t1\t2\t2\t3\r\n\r\n", "OSATS", 13),
        (
            "trial,Tissue,Handling,Time & motion,Flow,Overall,Final product\na,1,2,3,4,5,5",
            "OSATS",
            20,
        ),
        ("a  N 13  3 2 1 2 2 3\nb\tN\t9\t1\t1\t1\t2\t2\t2\nc\tE\t9\t1\t1\t1\t2\t2\t2", "OSATS", 13),
        ("a,Novice,13,3,2,1,2,2,3", "OSATS", 13),
        (
            "trial,1. Tissue,2. Handling,Time & motion (1-5),Flow,Overall,Final product\na"
            + ",3" * 6,
            "OSATS",
            18,
        ),
        ("File_name,Time,Errors,Score\na,80,2,95", "ROSMA", 95),
        ("trial,rubric,score\na,osats,12", "OSATS", 12),
        ("trial,score\na,87", "Score", 87),
    ],
)
def test_a_score_has_its_rubric(tmp_path, content, rubric, total):
    (score,) = roster(tmp_path, content).entries[0].scores
    assert (score["rubric"], score["total"]) == (rubric, total)


@pytest.mark.parametrize(
    ("content", "in_frames"),
    [
        ("1 30 G1 \r\n31 60 G2 \r\n", True),
        ("Gesture;Start frame;End frame\ng2;31;60\ng1;1;30\n", True),
        ("first_frame,last_frame,label\n0,29,G1\n30,59,G2\n", True),
        ("start_s,end_s,gesture\n0,30,G1\n30,60,G2\n", False),
        ("from,to,step\n0:00,0:30,G1\n0:30,1:00,G2\n", False),
        ("start (min),end (min),gesture\n0,0.5,G 1\n0.5,1,G02\n", False),
        ("step,start_s,end_s,gesture_id,gesture\n7,0,30,1,G1\n8,30,60,2,G2\n", False),
        ("trial,start_s,end_s,gesture\none,0,30,G1\nOne,30,60,G2\n", False),
        ("start (ms),end (ms),gesture\n0,30000,G1\n30000,60000,G2\n", False),
    ],
)
def test_labels(tmp_path, content, in_frames):
    (found,) = labels(tmp_path, content)
    assert (found.trial, found.in_frames) == ("one", in_frames)
    assert found.spans == [(0, 30, "G1"), (30, 60, "G2")]


def test_whole_numbers_may_be_frames_or_seconds(tmp_path):
    content = "trial,start,end,gesture\na,1,30,G1\nb,5,9,tie\n"
    with pytest.raises(Unanswered, match="--label-times"):
        labels(tmp_path, content)
    found = labels(tmp_path, content, label_times="seconds")
    assert [(each.trial, each.spans) for each in found] == [
        ("a", [(1, 30, "G1")]),
        ("b", [(5, 9, "tie")]),
    ]


@pytest.mark.parametrize(("line", "cause"), [("10 60 G2", "overlaps"), ("60 31 G2", "ends before")])
def test_labels_that_contradict_themselves(tmp_path, line, cause):
    with pytest.raises(Refusal, match=f"Line 2 {cause}"):
        labels(tmp_path, f"1 30 G1\n{line}\n")


@pytest.mark.parametrize(
    ("name", "code_page"),
    [
        *((name, "cp1250") for name in ("Kovač", "Kamiński", "Dębski")),
        *((name, "cp1257") for name in ("Jānis", "Eglė", "Pēteris")),
        *(("Niccolò", "cp1252"), ("Ян", "cp1251"), ("Yıldız", "cp1254"), ("林", "big5")),
        ("René", "mac-roman"),
    ],
)
def test_one_name_in_a_code_page_is_not_guessed(tmp_path, name, code_page):
    with pytest.raises(Unanswered, match=rf"“{name}” \({code_page}\)"):
        roster(tmp_path, f"trainee,level\n{name},E\nAnn Lee,N\n".encode(code_page))


def test_each_rater_may_have_a_column(tmp_path):
    (entry,) = roster(tmp_path, "trial,OSATS rater 1,OSATS (rater 2)\na,20,24\n").entries
    assert [tuple(score.values())[:3] for score in entry.scores] == [
        ("OSATS", "rater 1", 20),
        ("OSATS", "rater 2", 24),
    ]
    assert "two different" in roster(tmp_path, "trial,OSATS,OSATS\na,20,24\n").problems[0]


def test_a_trial_column_may_count_attempts(tmp_path):
    assert roster(tmp_path, "trial,trainee\ntrial1,Ann\n").entries[0].trial == "trial1"
    content = "Subject ID,Name,Trial,OSATS\nB,Ann Lee,2,20\nC,Bo Ek,,\n"
    entry = roster(tmp_path, content).entries[0]
    assert (entry.trial, entry.facts) == (None, {"trainee": "B", "attempt": 2})


def test_what_would_be_misread_is_refused(tmp_path):
    with pytest.raises(Refusal, match=r"\(Total errors\) are not understood"):
        roster(tmp_path, "trial,Total errors\na,2\n")
    with pytest.raises(Refusal, match="duration"):
        labels(tmp_path, "start_s,duration_s,gesture\n0,1.5,G1\n1.5,2,G2\n")


def test_a_workbooks_table_lies_behind_its_cover_and_hidden_sheets(tmp_path):
    sheets = {
        "cover": [["Course", "Spring"], ["Room", "Lab"]],
        "old": [["trial", "score"], ["a", 1]],
        "new": [["trial", "score"], ["a", "26,5"], ["b", 13.125]],
    }
    with Workbook(content := io.BytesIO()) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for line, row in enumerate(rows):
                sheet.write_row(line, 0, row)
        workbook.get_worksheet_by_name("old").hide()
    found = open_file(write(tmp_path, "a", content.getvalue()), "a.xlsx").read(Answers(), SCALES)
    assert [entry.scores[0]["total"] for entry in found.entries] == [26.5, 13.125]
