"""Compares the words that spamsvm reads in HTML with those that Chromium draws.

    python scripts/check_rendering.py

It checks the pages of tests/features/pages.py. A word is drawn if blanking it changes a screenshot,
so nothing here knows how text can be hidden. Chromium is kept off the network.
"""

import html
import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from matplotlib.image import imread

from spamsvm.features import _native

CASES = Path(__file__).resolve().parent.parent / "tests/features/pages.py"
WORDS = ("yes", "no")
WIDTH, HEIGHT = 1024, 768  # the window that spamsvm assumes
SHOWN_HEIGHT = 120  # of each page in the screenshot
LEAST_PIXELS = 12  # fewer changed pixels than these make no legible word
PAGES_AT_ONCE = 60
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --hide-scrollbars --virtual-time-budget=5000"""
NO_LOADING = "default-src 'none'; style-src 'unsafe-inline'"


def screenshots(pages: list[str], chromium: str) -> list:
    """Draws each page in a frame of the window's size, and returns the top of each."""
    frames = "".join(
        f'<div style="height:{SHOWN_HEIGHT}px;overflow:hidden"><iframe sandbox=allow-same-origin '
        f'width={WIDTH} height={HEIGHT} frameborder=0 srcdoc="{html.escape(page)}"></iframe></div>'
        for page in pages
    )
    policy = f'<meta http-equiv=Content-Security-Policy content="{NO_LOADING}">'
    with tempfile.TemporaryDirectory() as folder:
        source, picture = Path(folder, "all.html"), Path(folder, "all.png")
        source.write_text(f"<meta charset=utf-8>{policy}<body style=margin:0>{frames}")
        command = [chromium, *FLAGS.split(), f"--user-data-dir={folder}/profile"]
        command += [f"--window-size={WIDTH},{SHOWN_HEIGHT * (len(pages) + 2)}"]
        command += ["--no-sandbox"] if os.geteuid() == 0 else []
        command += [f"--screenshot={picture}", source.as_uri()]
        subprocess.run(command, check=True, capture_output=True, timeout=120)
        pixels = imread(picture)
    return [pixels[n * SHOWN_HEIGHT : (n + 1) * SHOWN_HEIGHT] for n in range(len(pages))]


def drawn_words(pages: list[str], chromium: str) -> list[set[str]]:
    drawn = [set() for _ in pages]
    whole = screenshots(pages, chromium)
    for word in WORDS:
        blanked = [re.sub(rf"(?<=[>\[]){word}\b", "\u00a0" * 5, page) for page in pages]
        for words, before, after in zip(drawn, whole, screenshots(blanked, chromium), strict=True):
            if (abs(before - after).max(axis=2) > 0.2).sum() >= LEAST_PIXELS:
                words.add(word)
    return drawn


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH; install it")
    pages = runpy.run_path(str(CASES))["PAGES"]
    differences = 0
    for start in range(0, len(pages), PAGES_AT_ONCE):
        batch = pages[start : start + PAGES_AT_ONCE]
        for page, drawn in zip(batch, drawn_words(batch, chromium), strict=True):
            read = set(_native.visible_text(page.encode()).decode().split())
            if read != drawn:
                differences += 1
                print(f"read {sorted(read)}, but Chromium draws {sorted(drawn)}: {page}")
    print(f"{len(pages) - differences} of {len(pages)} pages agree")
    sys.exit(differences > 0)


if __name__ == "__main__":
    main()
