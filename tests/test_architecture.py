"""The rules of docs/architecture.md."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

from learnopt.analysis.config.settings import STUDIES
from learnopt.simulate.designs.plugged_in import PluggedInRows
from learnopt.simulate.designs.registry import DESIGNS
from learnopt.simulate.fields.registry import FIELDS

ROOT = Path(__file__).parents[1]
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_text())
    for package in ("analysis", "conf", "simulate")
    for path in (ROOT / package).rglob("*.py")
}
# A module may import from its own layer and from those before it.
LAYERS = [
    *("simulate.errors", "simulate.limits", "simulate.libraries", "simulate.process_state", "simulate.files"),
    *("simulate.plugins", "simulate.registry"),
    *(
        "simulate.kernels",
        "simulate.theory",
        "simulate.formulas",
        "simulate.engine",
        "simulate.fields",
        "simulate.designs",
    ),
    *("simulate.tail", "simulate.optimize", "simulate.rnnsvd", "simulate.worst_case"),
    *("simulate.quantities", "simulate.splitting", "simulate.__init__", "conf"),
    *("analysis.readers", "analysis.config", "analysis.estimation", "analysis.output"),
    *("analysis.plan", "analysis.studies", "analysis.execute", "analysis.precompile"),
    *("analysis.cli", "analysis.launch", "analysis.__init__"),
]


def imports(module, tree):
    package = "learnopt." + module.rpartition(".")[0]
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            home = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{home}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def own_imports(module, tree):
    return [name.removeprefix("learnopt.") for name in imports(module, tree) if name.startswith("learnopt.")]


def layer(name):
    [place] = [place for place, start in enumerate(LAYERS) if f"{name}.".startswith(f"{start}.")]
    return place


def texts(tree):
    return {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def outside(*folders):
    return {module: tree for module, tree in SOURCES.items() if not module.startswith(folders)}


def test_imports_run_one_way():
    for module, tree in SOURCES.items():
        assert [name for name in own_imports(module, tree) if layer(name) > layer(module)] == [], module
        if module.startswith("simulate"):
            assert not {name.split(".")[0] for name in imports(module, tree)} & {"hydra", "omegaconf", "matplotlib"}


def test_no_imports_go_round_in_a_circle():
    """Those inside functions, and those for the type checker alone, count too."""

    def home(name):
        return next(each for each in (name, name.rpartition(".")[0], None) if each in SOURCES or not each)

    needs = {module: set(map(home, own_imports(module, tree))) - {None} for module, tree in SOURCES.items()}
    assert set(TopologicalSorter(needs).static_order()) == set(SOURCES)


def test_no_folder_of_analysis_has_more_than_14_modules():
    folders = Counter(module.rpartition(".")[0] for module in SOURCES if module.startswith("analysis"))
    assert {folder: count for folder, count in folders.items() if count > 14} == {}


def test_a_type_name_has_one_meaning():
    def defined(node):
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            return node.targets[0].id
        return node.name if isinstance(node, ast.ClassDef) else ""

    names = Counter(defined(node) for tree in SOURCES.values() for node in tree.body)
    assert [name for name, count in names.items() if count > 1 and re.match("[A-Z][a-z]", name)] == []


def test_a_study_is_imported_by_itself_alone():
    for module, tree in SOURCES.items():
        for name in own_imports(module, tree):
            if name.startswith("analysis.studies"):
                assert name.split(".")[:3] == module.split(".")[:3], module


def test_no_code_asks_which_design_it_has():
    homes = {design.__module__.removeprefix("learnopt.") for design in (*DESIGNS.values(), PluggedInRows)}
    for module, tree in outside("simulate.designs").items():
        homonyms = {"symmetric"} if module == "analysis.readers.market" else set()  # a word of that file format
        assert not texts(tree) & set(DESIGNS) - homonyms, module
        assert not {name.rpartition(".")[0] for name in own_imports(module, tree)} & homes, module


def test_no_code_asks_which_field_it_has():
    """It may use a field, as in R.rank(A), but compares with none."""
    for module, tree in outside("simulate.fields").items():
        for comparison in (node for node in ast.walk(tree) if isinstance(node, ast.Compare | ast.Dict | ast.Match)):
            parts = ast.iter_child_nodes(comparison)
            assert not (texts(comparison) | {getattr(part, "id", None) for part in parts}) & set(FIELDS), module


def test_generic_code_names_no_study():
    generic = "analysis.cli", "analysis.execute", "analysis.plan", "analysis.config", "analysis.output"
    for module in SOURCES.keys() - outside(*generic).keys():
        assert not texts(SOURCES[module]) & set(STUDIES), module


@pytest.mark.parametrize("package", ["simulate", "analysis"])
def test_few_modules_are_loose_and_each_folder_says_its_job(package):
    assert len(list((ROOT / package).glob("*.py"))) <= 7
    for folder in {module.rpartition(".")[0] for module in SOURCES if module.startswith(package)}:
        assert ast.get_docstring(SOURCES[f"{folder}.__init__"]), folder
