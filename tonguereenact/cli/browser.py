"""Opening a page for the person at the terminal."""

import html
import os
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def open_in_browser(url: str) -> Iterator[None]:
    """Does nothing for a script, or where the only browser would be one that takes over the terminal."""
    has_screen = sys.platform != "linux" or any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    )
    if not (sys.stdout.isatty() and has_screen):
        yield
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        if "#" in url:  # other users can read a program's arguments, so a token goes by way of a private file
            page = Path(folder, "studio.html")
            page.write_text(
                f'<meta http-equiv="refresh" content="0; url={html.escape(url)}">', encoding="utf-8"
            )
            url = page.as_uri()
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        yield
