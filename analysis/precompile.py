"""`python -m learnopt.analysis.precompile` compiles the kernels, by running a few trials of each kind."""

from compileall import compile_dir
from pathlib import Path
from tempfile import TemporaryDirectory

from joblib import Parallel, cpu_count, delayed

from ..conf import FOLDER
from ..simulate.engine.runner import collect
from ..simulate.engine.store import Store
from ..simulate.files import read_yaml
from .config.settings import make_settings
from .plan import make_plan


def _run(keys: dict[str, object]) -> None:
    with TemporaryDirectory() as folder:
        collect(make_plan(make_settings({"trials": 2} | keys)).requests, Store(Path(folder)), jobs=1)


if __name__ == "__main__":
    for package in "analysis", "conf", "simulate":  # pip leaves an editable install without bytecode
        compile_dir(FOLDER.parent / package, quiet=2)
    first, *others = read_yaml(FOLDER / "precompile.yaml").values()
    _run(first)  # most others call its kernels
    Parallel(min(4, cpu_count()))(map(delayed(_run), others))
