"""Progress on standard error, in a terminal, a notebook or a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from wekabridge.utils.messages import ProgressListener, get_listener, sanitize_text, use_listener

_LOG_INTERVAL_SECONDS = 30


class ProgressBar(ProgressListener):
    """Redraws a bar if `in_place` is set, and otherwise prints a line periodically.

    It shows the elapsed time only. Steps differ in cost by orders of magnitude, so they do not predict the time left.
    """

    def __init__(self, in_place: bool = True) -> None:
        self._in_place = in_place
        self._bar: Any = None

    def begin(self, title: str, total: float) -> None:
        self.clear()
        self._title, self._total, self._completed = sanitize_text(title), total, 0.0
        self._start_time = self._last_log_time = time.monotonic()
        if self._in_place and total:
            from tqdm import tqdm

            bar_format = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} elapsed"
            self._bar = tqdm(desc=self._title, total=total, leave=False, bar_format=bar_format)

    def advance(self, amount: float) -> None:
        self._completed += amount
        now = time.monotonic()
        if self._bar is not None:
            self._bar.update(min(amount, self._total - self._bar.n))
        elif self._completed and now - self._last_log_time > _LOG_INTERVAL_SECONDS:
            self._last_log_time = now
            minutes = (now - self._start_time) / 60
            self.write(f"{self._title}: {self._completed / self._total:.0%} done after {minutes:.1f} min")

    def clear(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def write(self, text: str) -> None:
        """Print a line above the bar."""
        (print if self._bar is None else self._bar.write)(sanitize_text(text), file=sys.stderr)
        sys.stderr.flush()


@contextmanager
def show_progress(enabled: bool) -> Iterator[None]:
    """Show a progress bar during the block. `enabled` is the `progress` argument of a public function."""
    bar = ProgressBar()
    try:
        with use_listener(bar if enabled else get_listener()):
            yield
    finally:
        bar.clear()
