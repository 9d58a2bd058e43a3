import csv
import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from learnopt.analysis import run
from learnopt.analysis.config.settings import make_settings
from learnopt.analysis.plan import make_plan
from learnopt.analysis.readers.matrices import read_matrix
from learnopt.simulate import sample
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.errors import InputError
from learnopt.simulate.rnnsvd.trials import Fits


def inspect(**keys):
    return make_plan(make_settings({"study": "inspect"} | keys)).summarise(None, {})


def ranks(result):
    return result.tables["inspect"][["rows", "columns", "rank_R", "rank_F2"]].iloc[0].tolist()


def test_published_ranks_and_their_kernel_vectors(data):
    for known in pd.read_csv(data / "reference.csv").dropna(subset="rank_R").itertuples():
        result = inspect(file=data / known.file)
        assert ranks(result) == [known.rows, known.columns, known.rank_R, known.rank_F2]
        A, kernel = read_matrix(data / known.file).A.astype(object), result.tables["kernel"]
        real, binary = (np.array([int(value) for value in kernel[field]], object) for field in ("R", "F2"))
        assert (any(real), any(binary % 2), any(A @ real), any(A @ binary % 2)) == (True, True, False, False)
        assert (
            any("Skipped the RNNSVD" in note for note in result.notes) == (known.kind == "ldpc") == (not result.files)
        )
    assert ranks(inspect(file=data / "determinant_2147483647.csv")) == [25, 25, 25, 25]


def test_only_a_field_with_a_dependency_has_a_vector(tmp_path):
    (tmp_path / "A.csv").write_text("a,b,c\n1,1,0\n0,1,1\n1,0,1\n")
    result = inspect(file=tmp_path / "A.csv")
    assert ranks(result) == [3, 3, 3, 2]
    assert result.tables["kernel"].to_dict("list") == {"column": ["a", "b", "c"], "F2": [1, 1, 1]}
    assert "[a] + [b] + [c] = 0" in result.notes[1]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("1 2\n2 3\n", "not as a list of edges"),
        ("2 1 5\n1 3 7\n3 3 1\n", "not as triplets"),
        ("t,a,b,c\n1,0,1,1\n2,1,1,0\n3,1,0,0\n", "ignore=t"),
    ],
)
def test_another_reading_of_the_file_is_named(tmp_path, text, warning):
    (tmp_path / "A.txt").write_text(text)
    assert warning in " ".join(inspect(file=tmp_path / "A.txt").notes)


@pytest.mark.parametrize("digits", [19, 5000])
def test_large_coefficients_reach_the_file_whole(tmp_path, digits):
    (tmp_path / "A.csv").write_text(f"2,{'9' * digits}\n")
    run("inspect", file=tmp_path / "A.csv", out=tmp_path / "out")
    rows = csv.DictReader((tmp_path / "out/tables/kernel.csv").read_text().splitlines())
    u, v = (int(Decimal(row["R"])) for row in rows)
    assert (abs(v), 2 * u + (10**digits - 1) * v) == (2, 0)


def test_a_trial_is_the_matrix_and_the_fit_of_the_other_studies():
    result = inspect(design="fixed_size", n=12, N="2*n", k=3, seed=5, trial=17)
    A = sample("fixed_size", 12, 24, k=3, seed=5, trial=17)
    U, S, Vh = np.load(io.BytesIO(result.files["factors.npz"])).values()
    error = result.tables["inspect"].rnnsvd_error[0]
    assert ranks(result)[:3] == [24, 12, np.linalg.matrix_rank(A)]
    assert np.linalg.norm(A - U * S @ Vh) / np.linalg.norm(A) == pytest.approx(error)
    assert error == Fits(make_design("fixed_size", 12, k=3), 24, "projected", 5).trial(17)["error"]


@pytest.mark.slow
def test_the_default_is_trial_zero_and_repeats_its_bytes(tmp_path):
    run("inspect", out=tmp_path / "a")
    run("inspect", design="bernoulli", p="1/2", trial=0, out=tmp_path / "b")
    for name in "factors.npz", "tables/inspect.csv", "figures/factors.png":
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"file": "A.csv", "trial": 3}, "either file="),
        ({"format": "mtx"}, "needs file="),
        ({"n": "8,16"}, "one matrix"),
        ({"n": 10_000, "N": 10**5}, "limit"),
        ({"design": "regular_graph", "n": 8, "N": 9}, "square"),
    ],
)
def test_bad_keys(keys, cause):
    with pytest.raises(InputError, match=cause):
        inspect(**keys)
