import shutil
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnopt.simulate.engine.experiment import Experiment
from learnopt.simulate.engine.runner import TrialRequest, collect
from learnopt.simulate.engine.store import Store, encode
from learnopt.simulate.errors import InputError


@dataclass(frozen=True)
class Squares(Experiment):
    kind = "squares"
    seed: int = 0

    def run(self, trials):
        return {"square": np.array(trials) ** 2 + self.seed}


def put(store, trials):
    store.add(Squares(), trials, encode(Squares(), trials, [Squares().run(trials)]))


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(1, 20)), max_size=6))
def test_overlapping_parts_count_each_trial_once(tmp_path_factory, pieces):
    store, ranges = Store(tmp_path_factory.mktemp("store")), [range(start, start + size) for start, size in pieces]
    for trials in ranges:
        put(store, trials)
    store = Store(store.folder)
    gaps = store.missing(Squares(), range(50))
    assert [trial for gap in gaps for trial in gap] == sorted(set(range(50)).difference(*ranges))
    for gap in gaps:
        put(store, gap)
    assert store.read(Squares(), 50)["square"].tolist() == [trial**2 for trial in range(50)]


def test_stores_merge_by_copying(tmp_path):
    for name, count in ("a", 200), ("b", 300):
        collect([TrialRequest((Squares(),), (count,))], Store(tmp_path / name), jobs=1)
    shutil.copytree(tmp_path / "a", tmp_path / "b", dirs_exist_ok=True)
    for part in list((tmp_path / "b" / "squares").iterdir()):
        shutil.copy(part, part.with_stem(f"{part.stem} (copy)"))
    merged = Store(tmp_path / "b")
    assert merged.missing(Squares(), range(400)) == [range(300, 400)]
    assert len(merged.read(Squares(), 300)["square"]) == 300


def test_pandas_opens_the_store_as_it_is(tmp_path):
    collect([TrialRequest((Squares(9007199254740993),), (5,))], Store(tmp_path), jobs=1)
    trials = pd.read_parquet(tmp_path).sort_values("trial")
    assert trials["seed"].tolist() == [9007199254740993] * 5
    assert (trials["square"] - trials["seed"]).tolist() == [0, 1, 4, 9, 16]


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: b"", lambda data: data[:40] + b"?" + data[41:]]
)
def test_a_damaged_part_is_set_aside_and_computed_again(tmp_path, damage):
    put(Store(tmp_path), range(100))
    [part] = (tmp_path / "squares").iterdir()
    part.write_bytes(damage(part.read_bytes()))
    store = Store(tmp_path)
    with pytest.warns(UserWarning, match="damaged"):
        collect([TrialRequest((Squares(),), (100,))], store, jobs=1)
    assert (tmp_path / "_damaged" / part.name).exists()
    assert store.read(Squares(), 100)["square"][-1] == 99**2


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "_format_2").touch()
    with pytest.raises(InputError, match="format 2"):
        Store(tmp_path)


def test_a_demand_stops_at_the_same_look_whatever_is_stored(tmp_path):
    request = TrialRequest(
        (Squares(),), (10, 20, 40, 80), lambda store, count: store.read(Squares(), count)["square"].max() > 999
    )
    assert collect([request], Store(tmp_path), jobs=1)[request] == 40
    put(Store(tmp_path), range(500))
    assert collect([request], Store(tmp_path), jobs=1)[request] == 40


def test_shards_are_disjoint_and_complete(tmp_path):
    requests = [TrialRequest((Squares(),), (100,)), *(TrialRequest((Squares(seed),), (4, 8)) for seed in range(1, 6))]
    for i in 1, 2, 3:
        collect(requests, Store(tmp_path / str(i)), jobs=1, shard=(i, 3))
    trials = pd.concat(pd.read_parquet(tmp_path / str(i)) for i in (1, 2, 3))
    assert len(trials) == len(trials.drop_duplicates(["cell", "trial"])) == 100 + 5 * 8
