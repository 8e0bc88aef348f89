"""The docs name only what exists, and their examples run."""

import re
import shlex
from urllib.parse import unquote

import click
import pytest
from click.testing import CliRunner

from engine.resources import ROOT
from engine.workflows.exporting import LEADING, TABLES
from pages.shell.command import surgeme

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r'(?:\]\(|src=")(?!https?:)([^)"]+)')
OPTION = re.compile(r"(?<![\w-])--?[a-z][a-z-]*")

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return [code for kind, code in FENCED.findall(page.read_text("utf-8")) if kind == language]


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def snippets(page):
    """Every inline code span, and every line of a block of commands."""
    lines = "".join(blocks(page, "sh") + blocks(page, "")).splitlines()
    spans = re.findall(r"`([^`]+)`", prose(page))
    return [snippet.partition(" #")[0].strip() for snippet in (*lines, *spans)]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def commands(command=surgeme):
    yield command
    for child in getattr(command, "commands", {}).values():
        yield from commands(child)


def options(command):
    return {"--help", *(name for parameter in command.params for name in parameter.opts)}


@every_page
def test_links_lead_somewhere(page):
    dead = []
    for link in LINK.findall(prose(page)):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            dead.append(link)
    assert dead == []


@every_page
def test_named_files_exist(page):
    named = [s for s in snippets(page) if re.fullmatch(r"(engine|pages|assets|data|tests)/\S+", s)]
    assert [path for path in named if not (ROOT / path).exists()] == []


@every_page
def test_named_commands_and_options_exist(page):
    anywhere = {name for command in commands() for name in options(command)}
    for snippet in snippets(page):
        program, *words = snippet.split() or [""]
        if program == "surgeme":
            command = surgeme
            while isinstance(command, click.Group) and words and words[0].isalpha():
                assert words[0] in command.commands, snippet
                command = command.commands[words.pop(0)]
            assert set(OPTION.findall(snippet)) <= options(command), snippet
        elif program.startswith("--"):
            assert set(OPTION.findall(snippet)) <= anywhere, snippet


def test_every_command_and_exported_column_is_documented():
    named = snippets(DOCS / "commands.md")
    documented = {snippet.split()[1] for snippet in named if snippet.startswith("surgeme ")}
    assert documented == set(surgeme.commands)
    columns = {column for listed, _ in TABLES.values() for column in listed.split()}
    assert {*LEADING, *TABLES, *columns} <= set(named)


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = blocks(DOCS / "python.md", "python")
    assert examples
    exec(compile("\n".join(examples), "docs/python.md", "exec"), {})


def test_the_sample_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    lines = [s for s in snippets(DOCS / "formats.md") if re.match(r"surgeme .* data/samples", s)]
    assert lines
    for line in lines:
        arguments = [*shlex.split(line)[1:], "--workspace", str(tmp_path / "workspace")]
        result = CliRunner().invoke(surgeme, arguments)
        assert result.exit_code == 0, result.output
