"""How fast each cell runs, and a line that tells how the run is going, with the time left where that is known."""

import shutil
import sys
import threading
import time
import warnings
from datetime import timedelta

from ..errors import say
from .blocks import Block, Identities, Outcome

GUESSED_SECONDS = 0.5  # of a cell whose rate is not known yet
TERMINAL_SECONDS, FIRST_LOG_SECONDS, LOG_SECONDS = 1, 10, 60  # between lines
SILENT_SECONDS = 5  # with no block finished for this long, the line names a cell that is running
TIMED_SECONDS = 5  # of work at known rates, before the time left is told
DAY = 86_400


class Progress:
    def __init__(self) -> None:
        self.rates: dict[Identities, float] = {}  # trials a second, on one worker
        self.seconds_left = 0.0  # of one worker
        self.is_last_round = False  # whether no more trials can be requested after these
        self.expected: dict[str, int] = {}  # the likely trials of each untimed experiment that runs to a precision
        self.entries: dict[str, str] = {}  # the entry of a paper that wants each experiment
        self._seconds_expected = 0.0  # of those that are timed
        self._units: dict[Identities, float] = {}  # the rates by which the work left is counted
        self._trials_left: dict[Identities, int] = {}
        self._running: list[Block] = []
        self._trials_done, self._has_warned = 0, False
        self._began = self._latest = time.monotonic()
        self._timed_from: tuple[float, float] | None = None  # a moment with all rates known, and the work left then
        self._is_over = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)
        self._ticker.start()

    def expect(self, trials: dict[Identities, int]) -> None:
        self._trials_left, self._running, self._units = trials, [], {cell: self.rates.get(cell, 0) for cell in trials}
        self.seconds_left = sum(map(self._seconds, trials))
        is_timed = all(self.rates.get(identities) for identities in trials)
        self._timed_from = (time.monotonic(), self.seconds_left) if is_timed else None

    def start(self, block: Block) -> Block:
        self._running.append(block)
        return block

    def record(self, outcome: Outcome, workers: int) -> None:
        cell = outcome.identities
        self.seconds_left -= self._seconds(cell)
        self._trials_left[cell] -= len(outcome.trials)
        self.rates[cell] = max(outcome.rate, self.rates.get(cell, 0))
        if self._timed_from is None:  # from then on, the unit must stay the same
            self._units[cell] = self.rates[cell]
        self.seconds_left = max(0.0, self.seconds_left + self._seconds(cell))
        self._trials_done, self._latest = self._trials_done + len(outcome.trials), time.monotonic()
        for block in list(self._running):
            if block.trials.start == outcome.trials.start and block.identities == cell:
                self._running.remove(block)
        self._warn_of_days(cell, workers)

    def _warn_of_days(self, cell: Identities, workers: int) -> None:
        if self.rates[cell]:
            self._seconds_expected += self.expected.pop(cell[0], 0) / self.rates[cell]
        surely, possibly = (seconds / DAY / workers for seconds in (self.seconds_left, self._seconds_expected))
        if max(surely, possibly) > 1 and not self._has_warned:
            self._has_warned = True
            length = f"takes at least {surely:,.1f}" if surely > 1 else f"may take {possibly:,.1f}"
            warnings.warn(f"at this rate the run {length} days. It can be stopped and resumed", stacklevel=1)

    def close(self) -> None:
        self._is_over.set()
        self._ticker.join()

    def line(self, now: float) -> str:
        words, running = [f"{self._trials_done:,} trials in {_clock(now - self._began)}"], self._running[:1]
        if running and (entry := self.entries.get(running[0].first.identity)):
            words.append(f"entry {entry}")
        if now - self._latest > SILENT_SECONDS and running:
            words.append(f"at work on {running[0].first.description}")
        elif self.is_last_round and (timed := self._timed_from) and now - timed[0] > TIMED_SECONDS:
            since, left_then = timed
            if (done := left_then - self.seconds_left) > 0:
                words.append(f"about {_clock(self.seconds_left * (self._latest - since) / done)} left")
        return ", ".join(words)

    def _tick(self) -> None:
        if not sys.stderr.isatty():
            pause = FIRST_LOG_SECONDS
            while not self._is_over.wait(pause):
                say(f"learnopt: {self.line(time.monotonic())}")
                pause = LOG_SECONDS
            return
        while not self._is_over.wait(TERMINAL_SECONDS):
            line = self.line(time.monotonic())[: shutil.get_terminal_size().columns - 1]
            say(f"\033[K{line}", end="\r")
        say("\033[K", end="")

    def _seconds(self, cell: Identities) -> float:
        rate = self._units[cell]
        return self._trials_left[cell] / rate if rate else GUESSED_SECONDS


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(min(seconds, 1e12))))
