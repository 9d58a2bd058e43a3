import doctest
import importlib
import os
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from importlib.metadata import version
from importlib.util import find_spec

import pandas as pd
import pytest
from packaging.requirements import Requirement

PACKAGES = "analysis", "conf", "simulate"


def test_every_subpackage_is_listed(root):
    listed = tomllib.loads((root / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {path.parent.relative_to(root) for package in PACKAGES for path in (root / package).rglob("*.py")}
    assert sorted(listed) == sorted(".".join(["learnopt", *folder.parts]) for folder in folders)


@pytest.mark.usefixtures("undrawn")
def test_the_examples_in_docstrings(root):
    paths = [path for package in PACKAGES for path in (root / package).rglob("*.py") if ">>>" in path.read_text()]
    for path in paths:
        if "import torch" in path.read_text() and not find_spec("torch"):
            continue
        name = ".".join(["learnopt", *path.relative_to(root).with_suffix("").parts]).removesuffix(".__init__")
        failed, tried = doctest.testmod(importlib.import_module(name))
        assert (failed, tried > 0) == (0, True), name


@pytest.mark.slow
def test_the_wheel_makes_the_quick_paper_beside_a_users_own_modules(root, tmp_path):
    source, site, work = tmp_path / "source", tmp_path / "site", tmp_path / "work"
    shutil.copytree(root, source, ignore=shutil.ignore_patterns(".*", "build", "outputs", "*.egg-info", "__pycache__"))
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    work.mkdir()
    for name in PACKAGES:
        (work / f"{name}.py").write_text("raise SystemExit('the wrong module')")

    # -S keeps the editable install's import hook out, so that all of learnopt must come from the wheel.
    path = os.pathsep.join([str(site), *(entry for entry in sys.path if entry.endswith("site-packages"))])
    script = f"import learnopt.analysis.cli as cli; assert cli.__file__.startswith({str(site)!r})"
    script += "; raise SystemExit(cli.main())"
    command = [sys.executable, "-S", "-c", script, "study=paper", "preset=quick"]
    done = subprocess.run(command, cwd=work, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    out = work / "outputs" / "paper-quick"
    figures = {path.stem for path in out.glob("figures/*.pdf")}
    assert figures >= {"full_rank", "failure", "square", "rows_needed_k", "phase", "claim_hoeffding"}
    committed = sorted((root / "outputs" / "paper" / "tables").glob("*.csv"))
    assert len(committed) > 15
    assert sorted(path.name for path in out.glob("tables/*.csv")) == [path.name for path in committed]
    for path in committed:
        table = pd.read_csv(out / "tables" / path.name)
        assert len(table), path.name
        assert set(table) <= set(pd.read_csv(path)), path.name


def test_the_source_distribution_has_all_that_the_tests_read(root, tmp_path):
    source = tmp_path / "source"
    shutil.copytree(root, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__"))
    build = [sys.executable, "-m", "build", "--sdist", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as archive:
        packed = {name.partition("/")[2] for name in archive.getnames()}
    patterns = "tests/**/*", "docs/*", "examples/*", "conf/**/*.yaml", "outputs/paper/tables/*.csv", "README.md"
    needed = {path.relative_to(source).as_posix() for pattern in patterns for path in source.glob(pattern)}
    assert {"tests/conftest.py", "docs/architecture.md"} <= needed <= packed


@pytest.mark.parametrize(
    ("name", "faulty"),
    [
        *[("scipy", "1.15.3"), ("hydra-core", "1.3.0"), ("hydra-core", "1.5")],
        *[("python-flint", "0.8.0"), ("numba", "0.99"), ("threadpoolctl", "3.5")],
    ],
)
def test_faulty_versions_are_excluded(root, name, faulty):
    listed = map(Requirement, tomllib.loads((root / "pyproject.toml").read_text())["project"]["dependencies"])
    [allowed] = [requirement.specifier for requirement in listed if requirement.name == name]
    assert (faulty in allowed, version(name) in allowed) == (False, True)
