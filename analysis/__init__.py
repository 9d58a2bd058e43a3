"""Makes sense of trials. The public name is `run`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .output.result import Result

__all__ = ["run"]


def run(study: str | None = None, **keys: object) -> "Result":
    """Run a study as the command line does, and write its folder.

    Args:
        study: One of the names that `learnopt --help` lists. By default it is the first.
        **keys: The keys of the command line. A value is a number, a list, a range, or the same text as there.

    Returns a result with `tables`, which maps names to DataFrames, and the `folder` that was written.
    Raises a ValueError for bad input, before any trial runs.

    >>> from tempfile import mkdtemp
    >>> table = run("rank", n=3, N=[3, 4], field="F2", trials=1000, out=mkdtemp()).tables["rank"]
    >>> table["exact"].tolist()
    [0.328125, 0.615234375]
    """
    from .config.settings import make_settings
    from .execute import execute  # pandas and numba take a second to load, and `--help` needs neither

    return execute(make_settings({"study": study, **keys}))
