"""Surgeme's entry point: `python app.py` and the installed `surgeme` both run `main`."""

import sys
from pathlib import Path


def main() -> None:
    # An installed wheel keeps `engine` and `pages` beside this file, not in site-packages.
    sys.path.insert(0, str(Path(__file__).resolve().parent))
    from engine.runtime import use_one_blas_thread

    use_one_blas_thread()
    from pages.shell.command import surgeme

    surgeme(prog_name="surgeme")


if __name__ == "__main__":
    main()
