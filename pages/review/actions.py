"""What the page's buttons do. A form is open for as long as it has a draft."""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dash import Dash, Input, State, set_props
from flask import abort, request

from engine.errors import Refusal
from engine.motion.trial import Gesture, Repetition, Span
from engine.workflows import deleting, editing, feedback, feedback_notes, models, rating
from engine.workflows.catalogue import trial_info
from engine.workflows.feedback_drafts import Sheet, keep_draft, latest_drafts, new_sheet
from engine.workflows.opening import Workspace
from engine.workflows.reviewing import Review, check_example, review_of
from engine.workflows.rubrics import add_rubric
from pages.review import boundaries, notes, panels, ratings, videos
from pages.review.feedback import wording_form
from pages.review.widgets import read_span, span_attribute
from pages.shell import context

EPOCH = dt.datetime(1970, 1, 1)  # of the browser's clock, in UTC
HANDLERS: dict[str, Callable[..., None]] = {}


@dataclass(frozen=True)
class Click:
    """A button's trial and, if it stands in a form, what the form holds."""

    workspace: Workspace
    trial_id: int
    sheet: Sheet | None
    content: dict[str, Any]

    @property
    def review(self) -> Review:
        return review_of(self.workspace, self.trial_id)

    def open_form(self, name: str, content: dict[str, Any]) -> None:
        if name not in latest_drafts(self.workspace, self.trial_id):
            keep_draft(self.workspace, new_sheet(self.trial_id, name), content)
        self.redraw(name)

    def close_form(self) -> None:
        if self.sheet:
            keep_draft(self.workspace, self.sheet, {})
            self.redraw(self.sheet.form)

    def redraw(self, form_or_kind: str, binned: int | None = None) -> None:
        """Only the panel concerned, so that typing elsewhere is not disturbed."""
        subject = form_or_kind.partition("-")[0]
        if subject == "video":
            videos.refresh(self.trial_id, binned=binned)
            return
        for component, values in panels.about(subject, self.workspace, self.review, binned).items():
            set_props(component, values)


def register(app: Dash) -> None:
    @app.callback(Input("review-action", "data"), State("review-trial-id", "data"))
    def act(asked: dict[str, Any], trial_id: int) -> None:
        sheet = Sheet(**asked["sheet"]) if asked.get("sheet") else None
        click = Click(context.workspace(), trial_id, sheet, asked.get("content") or {})
        HANDLERS[asked["name"]](click, **asked["arguments"])

    # A route and not a callback, since only a plain request can outlive a reload.
    @app.server.post("/review/draft")
    def draft() -> tuple[str, int]:
        try:
            sheet, content = Sheet(**request.json["sheet"]), dict(request.json["content"])
            emptied = sheet.form == notes.NEW_NOTE and not content["text"]
            typed_at = EPOCH + dt.timedelta(milliseconds=request.json["typed_ms"])
            keep_draft(context.workspace(), sheet, {} if emptied else content, typed_at)
        except (KeyError, TypeError, ValueError, OverflowError):
            abort(400)
        except Refusal as refusal:
            abort(403, str(refusal))
        return "", 204


def handler(handle: Callable[..., None]) -> Callable[..., None]:
    HANDLERS[handle.__name__] = handle
    return handle


@handler
def cancel(click: Click) -> None:
    click.close_form()


@handler
def delete(click: Click, kind: deleting.Kind, row_id: int) -> None:
    deleting.move_to_bin(click.workspace, kind, [row_id])
    context.after_edit()
    click.redraw(kind, binned=row_id)


@handler
def restore(click: Click, kind: deleting.Kind, row_id: int) -> None:
    deleting.restore_from_bin(click.workspace, kind, [row_id])
    context.after_edit()
    click.redraw(kind)


@handler
def show_video(click: Click, video_id: int) -> None:
    videos.refresh(click.trial_id, video_id)


@handler
def judge(click: Click, key: str, verdict_id: int | None, verdict: feedback.Verdict | None) -> None:
    feedback.judge(click.workspace, click.trial_id, click.review.point(key, verdict_id), verdict)
    click.redraw("wording")


@handler
def start_wording(click: Click, key: str, verdict_id: int | None) -> None:
    # Kept first, so that it is still there if the reference is learned again meanwhile.
    point = click.review.point(key, verdict_id)
    kept = feedback.judge(click.workspace, click.trial_id, point, "kept")
    click.open_form(wording_form(kept), {"id": kept, "text": point.text, "was": point.wording})


@handler
def save_wording(click: Click) -> None:
    typed = click.content
    if not feedback.reword(
        click.workspace, click.trial_id, typed["id"], typed["text"], typed["was"]
    ):
        context.notify("Someone changed this moment meanwhile, so your words are kept as a note.")
        click.redraw("note")
    click.close_form()


@handler
def start_note(click: Click, note_id: int) -> None:
    note = next((note for note in click.review.notes if note.id == note_id), None)
    if note is None:
        raise Refusal("That note has been deleted meanwhile; restore it from the bin to edit it.")
    span = span_attribute(note.start_s, note.end_s)
    content = {"id": note.id, "version": note.version, "text": note.text, "span": span}
    click.open_form(notes.note_form(note.id), content)


@handler
def save_note(click: Click) -> None:
    typed, trial = click.content, (click.workspace, click.trial_id)
    text, span = typed["text"], read_span(typed["span"])
    if "id" not in typed:
        feedback_notes.add_note(*trial, text, *span)
    elif (
        feedback_notes.edit_note(*trial, typed["id"], typed["version"], text, *span) != typed["id"]
    ):
        context.notify("Someone changed this note meanwhile, so yours is kept as a new one.")
    click.close_form()


@handler
def start_rating(click: Click, rubric: str) -> None:
    click.open_form(ratings.RATING, {"rubric": rubric, "rater": click.workspace.viewer.name})


@handler
def save_rating(click: Click) -> None:
    typed = click.content
    marks = {
        name.removeprefix(ratings.MARK): int(mark)
        for name, mark in typed.items()
        if name.startswith(ratings.MARK)
    }
    if rating.rate(click.workspace, click.trial_id, typed["rubric"], marks, typed["rater"]):
        context.notify("Saved. This rater's earlier rating is in the bin.")
    context.after_edit()
    click.close_form()


@handler
def start_rubric(click: Click) -> None:
    click.open_form(ratings.NEW_RUBRIC, {"title": "", "lowest": 1, "highest": 5, "items": ""})


@handler
def save_rubric(click: Click) -> None:
    typed = click.content
    if not (typed["lowest"].isdecimal() and typed["highest"].isdecimal()):
        raise Refusal("A rubric needs a lowest and a highest mark; type whole numbers for both.")
    ends = int(typed["lowest"]), int(typed["highest"])
    add_rubric(click.workspace, rating.rubric_from_lines(typed["title"], *ends, typed["items"]))
    click.close_form()


@handler
def start_boundaries(click: Click, example: bool) -> None:
    click.open_form(boundaries.BOUNDARIES, boundaries.first_draft(click.review, example))


@handler
def save_boundaries(click: Click) -> None:
    typed, trial = click.content, (click.workspace, click.trial_id, click.content["stamp"])
    gestures = tuple(
        Gesture(one["start_s"], one["end_s"], " ".join(one["label"].split()))
        for one in typed["gestures"]
    )
    spans = [Span(one["start_s"], one["end_s"]) for one in typed["repetitions"]]
    if not typed["example"]:
        editing.correct_structure(*trial, gestures or None, spans)
    elif spans:
        example = Repetition(spans[0].start_s, spans[0].end_s, gestures)
        check_example(click.review, example)
        editing.mark_example(*trial, example)
    else:
        raise Refusal("Nothing is marked yet; drag over one repetition and make it the example.")
    _restructured(click)


@handler
def drop_boundaries(click: Click) -> None:
    trial = click.workspace, click.trial_id, click.content["stamp"]
    (editing.mark_example if click.content["example"] else editing.correct_structure)(*trial, None)
    _restructured(click)


def _restructured(click: Click) -> None:
    if click.sheet:
        keep_draft(click.workspace, click.sheet, {})
    task = trial_info(click.workspace, click.trial_id).task
    # An example changes how every trial is cut, and a learned task only sees that by learning.
    if click.content["example"] and models.is_learned(click.workspace, task):
        context.start_job("learn", task=task, **models.same_choice(click.workspace, task))
    context.after_edit()
    context.redraw_page()
