"""The parts of the page that hold the mentor's own word, as properties by component id."""

from typing import Any

from engine.workflows.feedback_drafts import latest_drafts
from engine.workflows.opening import Workspace
from engine.workflows.reviewing import Review
from pages.review import boundaries, feedback, notes, ratings
from pages.review.replay import marks_data

SUBJECTS = ("wording", "note", "rating", "boundaries")


def about(
    subject: str, workspace: Workspace, review: Review, binned: int | None = None
) -> dict[str, dict[str, Any]]:
    """`subject` is how a form's name begins. `binned` is a row whose deletion can be undone."""
    drafts, can_edit = latest_drafts(workspace, review.trial.id), workspace.viewer.can_edit
    if subject == "wording":
        return {
            "review-feedback": {"children": feedback.panel(review, drafts, can_edit)},
            "review-summary": {"children": feedback.summary(review)},
            "review-marks": {"data": marks_data(review)},
        }
    if subject == "note":
        return {
            "review-notes": {"children": notes.panel(review, drafts, can_edit, binned)},
            "review-notes-count": {"children": str(len(review.notes) or "")},
            "review-marks": {"data": marks_data(review)},
        }
    if subject == "boundaries":
        return boundaries.properties(review, drafts)
    return {"review-ratings": {"children": ratings.panel(workspace, review, drafts, binned)}}
