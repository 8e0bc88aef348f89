"""The pages, in the order of the menu."""

from importlib import import_module
from importlib.util import find_spec

from pages.shell.page import Page

NAMES = "trials reference review code_space biclustering skill progress method people".split()  # noqa: SIM905
PAGES: tuple[Page, ...] = tuple(
    page
    for name in NAMES
    if find_spec(f"pages.{name}")
    and (page := getattr(import_module(f"pages.{name}"), "PAGE", None))
)
