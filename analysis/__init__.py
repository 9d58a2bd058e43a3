"""Makes sense of trials. The public name is `run`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .plan import Result

__all__ = ["run"]


def run(study: str = "rank", **keys: object) -> "Result":
    """Run a study with the keys of the command line, write its folder, and return its `tables` as DataFrames.

    Bad input raises a ValueError before any trial runs.

    >>> from tempfile import mkdtemp
    >>> table = run("rank", n=3, N=[3, 4], field="F2", trials=1000, out=mkdtemp()).tables["rank"]
    >>> table["exact"].tolist()
    [0.328125, 0.615234375]
    """
    from .config.settings import make_settings
    from .execute import execute  # pandas and numba take a second to load, and `--help` needs neither

    return execute(make_settings({"study": study, **keys}))
