"""How fast each experiment runs, and from that a progress bar that counts seconds of work and not trials."""

import sys

from tqdm import tqdm

from .blocks import Outcome

GUESSED_SECONDS = 0.5  # of an experiment whose rate is not known yet


class Progress:
    def __init__(self) -> None:
        self.rates: dict[str, float] = {}
        self.seconds_left = 0.0
        self._trials_left: dict[str, int] = {}
        self._trials_done = 0
        self._bar = tqdm(
            total=1,
            bar_format="{percentage:3.0f}%|{bar}| {desc} [{elapsed} gone, {remaining} left]",
            delay=1,
            mininterval=0.2 if sys.stderr.isatty() else 5,
            miniters=0,
            smoothing=0,
            leave=False,
        )

    def expect(self, trials: dict[str, int]) -> None:
        self._trials_left = trials
        self.seconds_left = sum(map(self._seconds, trials))

    def record(self, outcome: Outcome) -> None:
        identity = outcome.identity
        self.seconds_left -= self._seconds(identity)
        self._trials_left[identity] -= len(outcome.trials)
        self.rates[identity] = max(outcome.rate, self.rates.get(identity, 0))
        self.seconds_left = max(0.0, self.seconds_left + self._seconds(identity))
        self._trials_done += len(outcome.trials)
        self._bar.total = self._bar.n + outcome.seconds + self.seconds_left
        self._bar.set_description_str(f"{self._trials_done:,} trials", refresh=False)
        self._bar.update(outcome.seconds)

    def close(self) -> None:
        self._bar.close()

    def _seconds(self, identity: str) -> float:
        rate = self.rates.get(identity)
        return self._trials_left[identity] / rate if rate else GUESSED_SECONDS
