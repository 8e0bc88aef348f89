"""Routes that give a file: reports, exports and templates."""

import tempfile
from io import BytesIO
from typing import IO

from flask import Blueprint, Response, request, send_file

from engine.workflows.catalogue import trial_info
from pages.shell import context

routes = Blueprint("downloads", __name__)


@routes.get("/report/<int:trial_id>.pdf")
def report(trial_id: int) -> Response:
    from engine.workflows.reporting import make_report

    name = trial_info(context.workspace(), trial_id).name
    return _attachment(BytesIO(make_report(context.workspace(), trial_id)), f"{name}.pdf")


@routes.get("/export.<form>")
def export(form: str) -> Response:
    from engine.workflows.exporting import export

    workspace, task = context.workspace(), request.args.get("task")
    file = tempfile.TemporaryFile(dir=workspace.files.scratch)  # noqa: SIM115 - the response closes it
    export(workspace, file, form, request.args.getlist("table"), task)
    file.seek(0)
    return _attachment(file, f"{task or 'Surgeme'}.{form}")


@routes.get("/template.xlsx")
def template() -> Response:
    from engine.workflows.importing_templates import template

    name = request.args.get("name", "")
    return _attachment(BytesIO(template(context.workspace(), name)), f"{name}.xlsx")


def _attachment(content: IO[bytes], name: str) -> Response:
    printable = "".join(filter(str.isprintable, name))
    response = send_file(content, as_attachment=True, download_name=printable)
    response.headers["Cache-Control"] = "no-store"
    return response
