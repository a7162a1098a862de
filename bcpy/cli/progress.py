"""A progress bar on standard error, for a terminal and a run that is not over at once."""

import sys
import time
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

_SECONDS_BEFORE_SHOWING = 0.3
_SECONDS_BETWEEN_FRAMES = 0.1
_BAR_WIDTH = 40
_ERASE_LINE = "\r\x1b[K"


class Progress:
    """It has no thread of its own, since the workers are forked while it shows."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _SECONDS_BEFORE_SHOWING
        self._is_shown = False

    def __call__(self, done: int, total: int) -> None:
        if time.monotonic() < self._due or done == total or self._console.is_dumb_terminal:
            return
        from rich.progress_bar import ProgressBar

        label = f" {done}/{total} files"
        width = max(1, min(_BAR_WIDTH, self._console.width - len(label) - 1))
        with self._console.capture() as bar:
            self._console.print(ProgressBar(total, done, width), end="")
        self._is_shown = True
        print(f"{_ERASE_LINE}{bar.get()}{label}", end="", file=sys.stderr, flush=True)
        self._due = time.monotonic() + _SECONDS_BETWEEN_FRAMES

    def hide(self) -> None:
        """Makes room for a line of text."""
        if self._is_shown:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
            self._is_shown = False

    @cached_property
    def _console(self) -> "Console":
        from rich.console import Console

        return Console(stderr=True)
