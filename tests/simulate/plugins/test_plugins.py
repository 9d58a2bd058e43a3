"""What tells one plug-in from another, and what is known of its random numbers."""

import os
import subprocess
import sys
from functools import partial

import pytest

from learnopt.simulate.plugins.functions import name_function
from learnopt.simulate.plugins.plugin import load_plugin
from learnopt.simulate.quantities.plugged_in import PluggedInQuantity

SCRIPT = """
import dataclasses, enum, sys, warnings
import numba
import library, own
from learnopt.simulate.plugins.functions import name_function

warnings.simplefilter("error")
SIZE = int(sys.argv[1])
NAMES = {"a", "b", "c", "d", "e", None, ("f", SIZE)}

class Plain:
    size = SIZE

@dataclasses.dataclass
class Record:
    size: int = SIZE

class Colour(enum.Enum):
    RED = SIZE

@numba.njit
def compiled(x):
    return x if x > SIZE else compiled(x + 1)

own.size = library.size = SIZE
for function in [
    lambda A, rng: Plain.size,
    lambda A, rng: Record().size,
    lambda A, rng: Colour.RED.value,
    lambda A, rng: compiled(1),
    lambda A, rng: len(NAMES),
    lambda A, rng: SIZE * (str(A) in {"a", "b", "c", "d", "e"}),
    lambda A, rng: own.size,
    lambda A, rng: library.size,
]:
    print(name_function(function, []).plugin.source)
"""


def test_a_function_has_the_same_identity_in_every_process_until_it_changes(tmp_path):
    """`library` is installed in a folder on PYTHONPATH, so unlike the user's `own` beside it, it is not tracked."""
    for path, text in {
        "library/__init__.py": "",
        "own.py": "",
        "a-1.dist-info/RECORD": "library/__init__.py,,",
    }.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text)

    def identities(size, hash_seed):
        paths = os.pathsep.join([str(tmp_path), *sys.path])
        environment = os.environ | {"PYTHONHASHSEED": hash_seed, "PYTHONPATH": paths}
        return subprocess.check_output([sys.executable, "-c", SCRIPT, size], env=environment).split()

    first, again, edited = identities("3", "1"), identities("3", "2"), identities("4", "1")
    assert again == first
    assert [old == new for old, new in zip(first, edited, strict=True)] == [False] * 7 + [True]


@pytest.mark.parametrize(
    ("function", "draws"),
    [
        (lambda A, rng: A.sum(), False),
        (lambda A, _: A.rng, False),
        (lambda A, generator: A @ generator.random(3), True),
        (lambda A, rng: sum(rng.random() for row in A), True),
        (lambda *arguments: 0, True),
        (partial(max), True),
    ],
)
def test_a_quantity_tells_whether_it_may_draw_from_rng(function, draws):
    assert PluggedInQuantity.from_plugin(load_plugin(name_function(function, []), "quantity")).draws_from_rng is draws


CARELESS = """
import numpy as np

GENERATOR = np.random.default_rng(7)

def event(A, rng):
    return GENERATOR.random() < 0.5

def rows(rng, count, n, p, k):
    return GENERATOR.random((count, n)) < p

def matrix(rng, N, n):
    return GENERATOR.integers(9, size=(N, n))

def pick(A, b, budget, rng):
    return GENERATOR.permutation(A.shape[1])[:budget]

def careful(A, rng):
    return rng.random()
"""


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize(
    ("key", "name", "of"),
    [
        ("quantity", "event", "P(event)"),
        ("design", "rows", "E(sigma_max)"),
        ("matrix", "matrix", "E(sigma_max)"),
        ("optimizer", "pick", "E(value)"),
        ("quantity", "careful", "E(careful)"),
    ],
)
def test_a_trial_that_gives_two_results_gets_one_warning(key, name, of, tables, tmp_path, recwarn):
    (tmp_path / "careless.py").write_text(CARELESS)
    tables("measure", of=of, n=[8, 9], trials=200, **{key: f"{tmp_path}/careless.py:{name}"})
    assert sum("run twice, gave two results" in str(each.message) for each in recwarn) == (name != "careful")
