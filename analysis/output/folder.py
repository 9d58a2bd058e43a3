"""Writes a run's folder. A manifest lists what the last run wrote, so that this and nothing else is cleared away."""

import hashlib
import json
import os
import pickle
import platform
import tempfile
import warnings
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from ...simulate import formulas
from ...simulate.engine.writing import sweep_temporaries, write_atomically
from ...simulate.errors import InputError
from ...simulate.libraries import joblib
from ..config.settings import HEADING, Settings
from .figures.plot import Plot
from .report import report
from .result import Result
from .tables.text import as_csv

MANIFEST = ".written.json"
PACKAGES = ("learnopt", "numpy", "scipy", "numba", "pandas", "python-flint", "torch", "matplotlib")
FIGURES_FOR_WORKERS = 12  # fewer are drawn before workers could start


def prepare(out: Path) -> None:
    """Find out before any trial runs whether the results can be written."""
    config = out / "config.yaml"
    try:
        if config.is_file() and not config.read_bytes().startswith(HEADING.encode()):
            raise InputError(f"{config} is a file of your own, which the run would overwrite: choose another out=")
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise InputError(f"cannot write to out={out}: {error.strerror}") from None
    sweep_temporaries(out)


def write_results(settings: Settings, result: Result, jobs: int) -> None:
    out = settings.out
    before = _manifest(out)
    files = result.files | {f"tables/{name}.csv": as_csv(table).encode() for name, table in result.declared.items()}

    # Drawing is most of a cached run. A figure is kept while its data, the code and its own bytes are unchanged.
    code = joblib.hash([version("matplotlib"), *(path.read_bytes() for path in _sources())])
    recipes: dict[str, bytes] = {}
    for plot in result.plots:
        recipes |= dict.fromkeys(_paths(plot), f"{code}{_recipe(plot)}".encode())
    for path, recipe in recipes.items():
        if (out / path).is_file() and before.get(path) == _stamp(recipe, content := (out / path).read_bytes()):
            files[path] = content
    stale = [plot for plot in result.plots if not all(path in files for path in _paths(plot))]
    drawn = joblib.Parallel(jobs if len(stale) >= FIGURES_FOR_WORKERS else 1)(
        joblib.delayed(render)(replace(plot, redraw=None)) for plot in stale
    )
    for plot, formats in zip(stale, drawn, strict=True):
        files |= {f"figures/{plot.name}.{extension}": content for extension, content in formats.items()}

    pictures = {plot.name: files[f"figures/{plot.name}.png"] for plot in result.plots}
    files["report.html"] = report(settings, result, pictures).encode()
    files["config.yaml"] = (HEADING + settings.as_yaml()).encode()

    stamps = {path: _stamp(recipes.get(path, b""), content) for path, content in files.items()}
    _keep_copies(out, before, files)
    write_atomically(out / MANIFEST, json.dumps(before | stamps).encode())  # a crash from here on orphans no file
    for path, content in files.items():
        (out / path).parent.mkdir(exist_ok=True)
        write_atomically(out / path, content)
    for path in before.keys() - files.keys():
        (out / path).unlink(missing_ok=True)
    write_atomically(out / MANIFEST, json.dumps(stamps).encode())


def render(plot: Plot) -> dict[str, bytes]:
    from .figures.page import files_of  # here, since matplotlib takes a while to load

    return files_of(plot)


def _recipe(plot: Plot) -> str:
    """Return a hash of all the data and keys that decide how a figure looks."""
    styles = [path.read_bytes() for name in plot.keys.style if (path := Path(name).expanduser()).is_file()]
    return hashlib.sha256(pickle.dumps([plot.draw, plot.keys, styles])).hexdigest()[:32]


def log_run(settings: Settings, seconds: float) -> None:
    versions = {"python": platform.python_version()}
    for name in PACKAGES:
        with suppress(PackageNotFoundError):  # only solver=lbfgs needs torch
            versions[name] = version(name)
    record = {
        "command": settings.command(),
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(seconds, 2),
        "versions": versions,
    }
    with (settings.out / "runs.jsonl").open("a", encoding="utf-8") as log:
        log.write(json.dumps(record) + "\n")


def _keep_copies(out: Path, before: dict[str, str], files: dict[str, bytes]) -> None:
    """Copy the files that are about to be replaced or removed, if a user made or edited them."""
    theirs = {}
    for path in before | files:
        with suppress(FileNotFoundError):
            content = (out / path).read_bytes()
            if content != files.get(path) and not before.get(path, "").startswith(stamp := _stamp(b"", content)):
                theirs[f"{Path(path).stem}-{stamp[:8]}{Path(path).suffix}"] = content
    for name, content in theirs.items():
        (out / "replaced").mkdir(exist_ok=True)
        write_atomically(out / "replaced" / name, content)
    if theirs:
        warnings.warn(
            f"files that the last run did not write are replaced, and kept in {out / 'replaced'}", stacklevel=1
        )


def _manifest(out: Path) -> dict[str, str]:
    """Return the stamp of each file of the last run. No path may leave the folder, since such files get deleted."""
    try:
        listed = dict(json.loads((out / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
    return {
        path: str(stamp) for path, stamp in listed.items() if not Path(path).is_absolute() and os.pardir not in path
    }


def _paths(plot: Plot) -> list[str]:
    return [f"figures/{plot.name}.png", f"figures/{plot.name}.pdf"]


def _stamp(recipe: bytes, content: bytes) -> str:
    return hashlib.sha256(content).hexdigest() + recipe.decode()


def _sources() -> list[Path]:
    """Return the files of all code that can change how a figure looks."""
    folders = Path(__file__).parents[1], Path(formulas.__file__).parent
    return sorted(path for folder in folders for path in folder.rglob("*") if path.suffix in (".py", ".mplstyle"))
