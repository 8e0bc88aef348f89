"""The drop zone, the last import's report, and the files that wait for an answer."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, html

from engine.wording import counted
from engine.workflows import importing_mappings, importing_questions
from engine.workflows.importing_questions import Answers, WaitingFile
from engine.workflows.importing_templates import template_names
from engine.workflows.jobs import Job
from engine.workflows.uploading import LARGEST_FILE
from pages.components.controls import on_press
from pages.components.layout import card, details, finding, icon, link_button, table, toolbar
from pages.shell import context
from pages.shell.page import View, address

LISTED_WAITING = 8
IMPORT_JOBS = ("import", "import-paths", "answer")


def layout(view: View) -> list[Any]:
    last = next(
        (job for job in context.jobs().list(view.workspace) if job.kind in IMPORT_JOBS),
        None,
    )
    return [_drop_zone(view), _report(last) if last else None, _waiting(view)]


def register(app: Dash) -> None:
    @on_press(app, "import-report")
    def close_report(job_id: int) -> None:
        context.jobs().dismiss(context.workspace(), job_id)
        context.redraw_page()

    @on_press(app, "discard-file")
    def discard(upload_id: int) -> None:
        importing_questions.discard(context.workspace(), upload_id)
        context.redraw_page()

    @on_press(app, "answer-file")
    def answer(pressed: str) -> None:
        upload_id, field, value = pressed.split(" ", 2)
        given = {field: True if field == "replace" else value}
        context.start_job("answer", upload_id=int(upload_id), given=Answers.of(given).given())

    @on_press(app, "forget-mapping")
    def forget(kind: str) -> None:
        importing_mappings.forget_mapping(context.workspace(), kind)
        context.redraw_page()


def _drop_zone(view: View) -> Any:
    words = [
        html.H2("Drop recordings here"),
        html.P(
            "Files, folders or zips: JIGSAWS, dVRK and tracker logs, ROS bags, any table of "
            "positions; also videos, rosters, scores and gesture labels.",
            className="quiet",
        ),
    ]
    buttons = toolbar(
        dmc.Button("Choose files", **{"data-upload": "files"}),
        dmc.Button("Choose a folder", variant="default", **{"data-upload": "folder"}),
    )
    return html.Section(
        [icon("upload"), html.Div(words), buttons, _aids(view)], className="drop-zone"
    )


def _aids(view: View) -> Any:
    templates = [
        html.A(
            name.replace("-", ", ").capitalize()
            if name.islower()
            else name.replace("scores-", "Scores, "),
            href=address("/template.xlsx", name=name),
            download="",
        )
        for name in template_names(view.workspace)
    ]
    saved = [
        [
            m.layout,
            m.summary,
            dmc.Button(
                "Forget", id={"forget-mapping": m.kind}, variant="default", size="compact-xs"
            ),
        ]
        for m in importing_mappings.saved_mappings(view.workspace)
    ]
    unmatched = [
        f"{row.file}{f', line {row.line}' if row.line else ''}: {row.trial}"
        for row in importing_questions.unmatched_rows(view.workspace)
    ]
    aids = details(
        "Templates, saved mappings and limits",
        html.Div(["Fill in a sheet and drop it here:", *templates], className="row"),
        table(["Kind of file", "Read as", "Mapping"], saved) if saved else None,
        _list("Kept for trials that have not arrived", unmatched),
        html.P(
            f"A file may be up to {LARGEST_FILE >> 30} GB. Nothing leaves this server.",
            className="quiet",
        ),
    )
    return html.Div(aids, style={"flexBasis": "100%"})


def _report(job: Job) -> Any:
    report = job.result
    if report is None or job.dismissed:
        return None
    faults = [remark for remark in report["skipped"] if not remark["harmless"]]
    harmless = [remark for remark in report["skipped"] if remark["harmless"]]
    repairs = [f"{name}: {repair}" for name, said in report["repairs"].items() for repair in said]
    sentence = f"Imported {counted(len(report['imported']), 'trial')}"
    sentence += (
        f" and skipped {counted(len(report['skipped']), 'file')}." if report["skipped"] else "."
    )
    return card(
        "Last import",
        finding(sentence),
        _remarks(_lines(faults)) if faults else None,
        _list("Imported", report["imported"]),
        _list("Skipped, with nothing lost", _lines(harmless)),
        _list("Rosters, labels and videos", _lines(report["applied"])),
        _list("Rows that match no trial", _lines(report["unmatched"])),
        _list("Repairs", repairs),
        actions=dmc.Button(
            "Close", id={"import-report": job.id}, variant="subtle", size="compact-sm"
        ),
        id="import-report",
    )


def _waiting(view: View) -> Any:
    files = importing_questions.waiting_files(view.workspace)
    if not files:
        return None
    rows = [
        [file.name, " ".join(question.text for question in file.questions), _answers(file)]
        for file in files[:LISTED_WAITING]
    ]
    return card(
        f"Waiting for your answer: {counted(len(files), 'file')}",
        html.P(
            "Reading these would take a guess. An answer that holds for every file of the same "
            "kind is saved, and not asked for again.",
            className="quiet",
        ),
        table(["File", "Question", "Answer"], rows),
    )


def _answers(file: WaitingFile) -> Any:
    question = file.questions[0]
    if file.kind == "recording":
        buttons = [link_button("Answer", address("/", file=file.id))]
    else:
        choices = ("replace",) if question.field == "replace" else question.choices
        labels = question.labels or map(str.capitalize, choices)
        buttons = [
            dmc.Button(
                label, id={"answer-file": f"{file.id} {question.field} {choice}"}, variant="light"
            )
            for choice, label in zip(choices, labels, strict=True)
        ]
    return toolbar(*buttons, dmc.Button("Discard", id={"discard-file": file.id}, variant="default"))


def _lines(remarks: list[dict[str, Any]]) -> list[str]:
    return [f"{remark['file']}: {remark['reason']}" for remark in remarks]


def _list(title: str, lines: list[str]) -> Any:
    return details(f"{title} ({len(lines)})", _remarks(lines)) if lines else None


def _remarks(lines: list[str]) -> Any:
    # One block of text: a component for each line would make a long report slow to draw.
    return html.Div("\n".join(lines), className="remarks", tabIndex=0)
