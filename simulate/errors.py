"""The failures that a user can mend. The command line prints their message and exits with 2."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

STOPPED = "\nlearnopt: stopped. Finished trials are kept: run the same command again to resume."


def say(text: str, end: str = "\n") -> None:
    """Print to standard error. A log that is closed or full must not end the run, or change its exit code."""
    try:
        print(text, end=end, file=sys.stderr, flush=True)
    except OSError:
        sys.stderr = open(os.devnull, "w")  # noqa: PTH123, SIM115


class InputError(ValueError):
    """The input is bad. The message is one line that names the cause."""


class EmptyDesignError(InputError):
    """No matrix has these parameters. A grid skips such cells."""


class FieldError(InputError):
    """The question has no meaning over this field. A grid skips the fields of its default that raise it."""


class PluginError(RuntimeError):
    """A user's function failed in a trial."""

    def __init__(self, message: str, trial: int) -> None:
        super().__init__(message, trial)
        self.trial = trial

    def __str__(self) -> str:
        return str(self.args[0])


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """Return the error for a name that is not among `known`, with the nearest one suggested."""
    spellings = {choice.lower(): choice for choice in known}
    nearest = get_close_matches(name.lower(), spellings, n=1)
    hint = f"did you mean {spellings[nearest[0]]}?" if nearest else f"choose from {', '.join(known)}"
    return InputError(f"unknown {what} {name!r}: {hint}")


@contextmanager
def prefix_errors(subject: object) -> Iterator[None]:
    """Say what the bad input that is found inside belongs to."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None
