"""Routes for assets/scripts/upload.js, which sends files in slices so that memory stays flat."""

from flask import Blueprint, request

from engine.workflows import uploading
from pages.shell import context

routes = Blueprint("uploads", __name__)
DONE = "", 204


@routes.put("/upload/<batch>/<int:offset>/<int:size>")
def receive(batch: str, offset: int, size: int) -> tuple[str, int]:
    name = request.args.get("name", "")
    uploading.receive_slice(context.workspace(), batch, name, offset, size, request.stream)
    return DONE


@routes.post("/upload/<batch>")
def finish(batch: str) -> tuple[str, int]:
    workspace = context.workspace()
    if trial_id := request.args.get("trial", type=int):
        uploading.attach_uploaded(workspace, batch, trial_id)
        context.jobs().submit(workspace, "video")
    else:
        context.jobs().submit(workspace, "import", batch=batch)
    return DONE


@routes.delete("/upload/<batch>")
def abandon(batch: str) -> tuple[str, int]:
    uploading.abandon(context.workspace(), batch)
    return DONE
