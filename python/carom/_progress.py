"""A bar on standard error, for a call that takes long."""

import sys
import time
from typing import Any

from ._library import decode

SECONDS_UNSEEN = 1
LAYOUT = "{desc}{percentage:3.0f}%|{bar:20}|{postfix}"


class Progress:
    """Of an advance by so many steps or so much time from `start`; or without either, of the stages."""

    def __init__(self, start: Any, steps: int | None, duration: float | None) -> None:
        self._start, self._steps, self._duration = start, steps, duration
        self._due = (began := time.monotonic()) + SECONDS_UNSEEN
        self._began = began
        self._bar: Any = None

    def _share(self, info: Any) -> float | None:
        if self._duration:
            return float(info.time - self._start.time) / self._duration
        # Events have no steps to count.
        return int(info.step - self._start.step) / self._steps if self._steps and info.step > self._start.step else None

    def show(self, info: Any) -> None:
        now = time.monotonic()
        if now < self._due:
            return
        from tqdm import tqdm

        self._due = now + (0.2 if sys.stderr.isatty() or "ipykernel" in sys.modules else 10)
        share = self._share(info)
        left = (now - self._began) * max(0, 1 / share - 1) if share else info.seconds_left
        if self._bar is None:
            self._bar = tqdm(total=1, bar_format=LAYOUT, leave=False)
        self._bar.n = min(1, share or info.stage_done)
        self._bar.set_description(decode(info.stage_name), refresh=False)
        self._bar.set_postfix_str(f"{1e-6 * info.work_rate:.4g} M/s, {tqdm.format_interval(left)} left")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
