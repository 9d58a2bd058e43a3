"""Follows the recipes of docs/architecture.md in a copy of the source, and asks each study about what they add."""

import json
import math
import re
import shutil
import subprocess
import sys
from pathlib import Path

import flint
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from learnopt.simulate.designs.sample import sample

pytestmark = pytest.mark.slow  # the copy compiles its own kernels

ROOT = Path(__file__).parents[1]
ERASED = {"design": "erased", "n": 4, "erasure": [0, 0.5]}
RUNS = {
    "design_rank": {"study": "rank", **ERASED, "field": "F2", "N": 8, "causes": True},
    "design_spectrum": {"study": "spectrum", **ERASED, "N": 4000, "trials": 20},
    "design_optimize": {"study": "optimize", **ERASED, "N": 60, "optimizer": "inversion", "trials": 20},
    "design_rnnsvd": {"study": "rnnsvd", **ERASED, "trial": 0},
    "design_claims": {"study": "claims", "check": "P(full_rank) >= 0.7", **ERASED, "N": 8, "field": "F2"},
    "design_inspect": {"study": "inspect", **ERASED, "erasure": 1},
    "design_tail": {"study": "tail", **ERASED},
    "key_without_its_design": {"study": "rank", "erasure": 0.5},
    "field_rank": {"study": "rank", "field": "M61", "n": [3, 7], "N": "n", "causes": True, "trials": 2000},
    "field_claims": {"study": "claims", "check": "P(not full_rank) <= 1e-9", "field": "M61", "n": 7, "N": 7},
    "field_inspect": {"study": "inspect", "design": "fixed_size", "n": 6, "N": 40, "k": 3, "field": "R,F3,M61"},
    "field_tail": {"study": "tail", "field": "M61"},
    "quantity": {"study": "claims", "check": "E(largest_row) == 44/32", "within": 0.05, "n": 2, "N": 2},
    "method_measure": {"study": "measure", "of": "E(zero_rows),E(zero_columns)", "n": 2, "N": 5, "trials": 100},
    "method_claims": {"study": "claims", "check": "E(zero_rows) >= 1.2", "n": 2, "N": 5},
}
SCRIPT = """
import json, sys
from learnopt.analysis import cli, run
cli.main(["study=rank", "--help"])
for name, keys in json.loads(sys.argv[1]).items():
    try:
        for table, rows in run(**keys, out=name, jobs=1).tables.items():
            rows.to_pickle(f"{name}.{table}")
    except ValueError as error:
        print(f"{name} is refused: {error}")
"""


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")
    copy = folder / "learnopt"
    for package in "analysis", "conf", "simulate":
        shutil.copytree(ROOT / package, copy / package)
    page = (ROOT / "docs" / "architecture.md").read_text()
    for path, text in re.findall(r"(?s)```python\n# (\S+)\n(.*?)```", page):
        (copy / path).write_text(text)
    for path, before, added in re.findall(r"```diff\n# (\S+)\n (.*\n)\+(.*\n)```", page):
        (copy / path).write_text((copy / path).read_text().replace(before, before + added))
    done = subprocess.run([sys.executable, "-c", SCRIPT, json.dumps(RUNS)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    (folder / "printed").write_text(done.stdout)
    return folder


def table(work, name):
    return pd.read_pickle(work / name)


def covers(row, truth):
    """Seeded. The false-alarm rate is 1e-6."""
    return stats.binomtest(row["successes"], row["trials"], truth).pvalue > 1e-6


def uniform_over_f2(N):
    return math.prod(1 - 2.0 ** (i - N) for i in range(4)) if N >= 4 else 0


def test_the_design_is_ranked_with_no_theory_that_it_did_not_declare(work):
    rank = table(work, "design_rank.rank")
    assert list(rank)[:6] == ["design", "n", "p", "k", "erasure", "field"]
    assert rank[["exact", "lower_bound"]].isna().all(axis=None)
    assert table(work, "design_rank.rows_needed")["N95_bound"].isna().all()
    assert covers(rank.iloc[0], uniform_over_f2(8))
    assert covers(rank.iloc[1], sum(stats.binom.pmf(kept, 8, 0.5) * uniform_over_f2(kept) for kept in range(9)))
    assert table(work, "design_rank.causes")["failures"].tolist() == (rank["trials"] - rank["successes"]).tolist()


def test_the_design_works_in_the_other_studies(work):
    spectrum = table(work, "design_spectrum.spectrum")
    assert (spectrum["mean"][spectrum["quantity"] == "deviation"] < 0.05).tolist() == [True, True]
    assert table(work, "design_optimize.optimize")[["erasure", "ratio"]].to_numpy().tolist() == [[0, 1], [0.5, 1]]
    assert table(work, "design_rnnsvd.rnnsvd")["erasure"].tolist() == [0, 0.5]
    points = table(work, "design_claims.points")
    assert points[["verdict", "evidence"]].to_numpy().tolist() == [["holds", "trials"], ["refuted", "trials"]]
    assert table(work, "design_inspect.inspect")["rank_R"].tolist() == [0]


def test_the_field_has_ranks_of_its_own(work):
    small, large = (row for _, row in table(work, "field_rank.rank").iterrows())
    every = (np.arange(512)[:, None] >> np.arange(9) & 1).reshape(-1, 3, 3)
    assert small["exact"] == np.mean([flint.nmod_mat(A.tolist(), 2**61 - 1).rank() == 3 for A in every])
    assert math.isnan(large["exact"])
    matrices = [sample("bernoulli", 7, 7, trial=trial).astype(int).tolist() for trial in range(2000)]
    assert large["successes"] == sum(flint.nmod_mat(A, 2**61 - 1).rank() == 7 for A in matrices)
    assert table(work, "field_claims.claims")[["verdict", "evidence"]].to_numpy().tolist() == [["refuted", "trials"]]
    assert table(work, "field_inspect.inspect").loc[0, ["rank_R", "rank_F3", "rank_M61"]].tolist() == [6, 5, 6]


def test_the_quantity_serves_in_a_claim(work):
    """The larger of two rows of two coins has 0, 1 or 2 ones with probability 1/16, 8/16 and 7/16."""
    assert table(work, "quantity.claims")["verdict"].tolist() == ["holds"]


def test_the_method_serves_the_mean_that_calls_for_it(work):
    pooled, other = (row for _, row in table(work, "method_measure.measure").iterrows())
    zeros = sum((sample("bernoulli", 2, 5, trial=trial).sum(axis=1) == 0).sum() for trial in range(100))
    assert (pooled["evidence"], other["evidence"]) == ("pooled rows", "trials")
    assert [pooled["ci_low"] / 5, pooled["ci_high"] / 5] == pytest.approx(stats.binomtest(zeros, 500).proportion_ci())
    assert table(work, "method_claims.claims")[["verdict", "evidence"]].iloc[0].tolist() == ["holds", "pooled rows"]


def test_the_help_has_the_new_names_and_what_cannot_work_is_refused(work):
    printed = (work / "printed").read_text()
    assert all(re.search(line, printed) for line in ["design=.*erased", r"erasure \(1/10\)", "field=.*M61"])
    assert re.findall(r"(\w+) is refused: (\w+ \w+)", printed) == [
        ("design_tail", "rare failures"),
        ("key_without_its_design", "erasure is"),
        ("field_tail", "rare failures"),
    ]
