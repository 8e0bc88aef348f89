"""Where the files that ship with Surgeme are, in a checkout and in an installed wheel."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "data"
ASSETS = ROOT / "assets"
