import math
import re

import pytest
import yaml
from scipy import stats

from learnopt.analysis import run
from learnopt.analysis.estimation.methods.planted import Failure, PlantedFailures
from learnopt.analysis.studies.claims.ledger import LEDGER
from learnopt.simulate.designs.bernoulli import Bernoulli
from learnopt.simulate.files import read_yaml
from learnopt.simulate.theory.probability import euler_bound

pytestmark = pytest.mark.usefixtures("undrawn")

# The audit of the draft by exact enumeration. Every other claim in the ledger is true.
FALSE = {
    *("second_moment", "count_fixed_size", "count_at_most_k", "regular_graph", "designs_interchangeable", "hoeffding"),
    *("conditional_mean_fixed_size", "submodular_inversion", "submodular_average_weight"),
    *("submodular_inversion_fixed_size", "submodular_average_weight_fixed_size"),
}
# Trials of this cell show `ratio` = 1 with probability 1/8 exactly, and no formula in the product knows that.
GUESS = {"objective": "staircase", "optimizer": "random", "k": 1, "N": 1}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("ledger")


@pytest.fixture
def check(tables):
    return lambda text, **keys: tables("claims", check=text, **keys)["claims"].iloc[0]


@pytest.mark.slow
def test_the_ledgers_verdicts_are_the_audits(store):
    found = run("claims", out=store, jobs=1).tables
    claims, points = found["claims"].set_index("claim"), found["points"].groupby("claim")
    expected = {name: "refuted" if name in FALSE else "holds" for name in read_yaml(LEDGER)}
    assert claims["verdict"].to_dict() == expected | {"approximation": "undecided"}
    assert claims["remark"]["approximation"].startswith("no counterexample in")
    assert re.search(r"n=2 k=1 .*: 0.5 against 0$", claims["witness"]["count_fixed_size"])
    assert re.search(r"n=3 k=1 .*: 0.09375 against 0$", claims["witness"]["count_at_most_k"])
    hoeffding = points.get_group("hoeffding").set_index("p")
    assert hoeffding["verdict"][0.1] != "refuted"
    assert hoeffding["ci_low"][0.75] < 0.0491 < hoeffding["ci_high"][0.75]
    assert hoeffding["bound"][0.75] == pytest.approx(0.014, abs=0.0005)
    assert points.get_group("submodular_inversion").set_index("p")["estimate"][0.9] == 0.25


STRONGER = {
    **dict.fromkeys(["concentration", "concentration_gaussian", "concentration_sphere"], ("C*", "0.1*")),
    "second_moment_corrected": ("(C+1)", "(C+1)/20"),
    "rows_suffice": ("-c*n", "-5*c*n"),
    "rows_suffice_corrected": ("- delta", "- delta/10"),
    "rows_suffice_inversion": ("-c*n", "-4*c*n"),
    "rows_suffice_inversion_corrected": ("n*exp", "n/20*exp"),
    "coupon_mean": ("n*log(n)", "0.8*n*log(n)"),
    "coupon_mean_corrected": ("harmonic(n)", "harmonic(n)*(1 + 1e-12)"),
    "coupon_tail": ("n*(1", "0.999*n*(1"),
    "square_f2": ("n+1", "n+2"),
    "square_f2_limit": ("(1/2)", "(1/2 + 1e-15)"),
    "euler_bound": ("**l", "**(l+0.01)"),
    "euler_bound_corrected": ("range(n)", "range(1, n)"),
    "count_fixed_size_corrected": ("range(n)", "range(n-3)"),
    "count_at_most_k_corrected": ("(n+1)", "n"),
    "regular_graph_corrected": ("design=fixed_size", "design=fixed_size, N=4*n"),
    "designs_interchangeable_corrected": ("design=bernoulli", "design=bernoulli, N=n+2"),
    "conditional_mean": ("== 0", "== 0.2"),
    "conditional_mean_corrected": ("(n-1)", "n"),
    "hoeffding_corrected": ("-a", "-4*a"),
    "coverage_of_elements": ("/8", "/3"),
    "coverage_of_elements_power": ("n**-C", "n**-C/20"),
    "sample_complexity_value": ("- 2*budget*t", "+ t/100"),
    "coverage_of_elements_corrected": ("-N*", "-2*N*"),
    "approximation": ("(1 - max_relative_error)/(1 + max_relative_error)", "1"),
    "sample_complexity": ("<= t", "<= t/4"),
    "pmac": (">= 1 - epsilon", ">= 1 - epsilon/4"),
    "pmac_corrected": ("n/(N+1)", "n/(2*N)"),
    "submodular_inversion_corrected": ("1/budget", "1"),
    "submodular_average_weight_corrected": ("1/budget", "1"),
}


def test_every_true_bound_is_refuted_when_made_too_strong(store, tmp_path):
    ledger = {name: entry for name, entry in read_yaml(LEDGER).items() if name not in FALSE}
    for name, entry in ledger.items():
        entry["check"] = entry["check"].replace(*STRONGER[name])
        entry["over"]["trials"] = 20_000 if name.startswith("conditional") else 2000
        entry.pop("smallest", None)
    (tmp_path / "strong.yaml").write_text(yaml.safe_dump(ledger))
    claims = run("claims", file=tmp_path / "strong.yaml", out=store, jobs=1).tables["claims"]
    assert claims.set_index("claim")["verdict"].to_dict() == dict.fromkeys(STRONGER, "refuted")


# A column of 4 rows at p = 1/2 has a one with probability 15/16, and the collector of 4 coupons needs 25/3 rows.
CALIBRATED = {
    "trials": ("P(count > 0) >= 15/16", {"n": 2, "N": 4, "trials": 2000}),
    "trials (approximate)": (
        "E(rows_needed + 0) >= 25/3",
        {"design": "fixed_size", "n": 4, "k": 1, "field": "R", "trials": 2000},
    ),
    "importance sampling (approximate)": (
        "P(not full_rank) >= 1 - prod(1 - 2**(i-N) for i in range(n))",
        {"n": 8, "N": 60, "field": "F2", "trials": 2000},
    ),
}


@pytest.mark.parametrize("evidence", CALIBRATED)
def test_a_true_equality_is_decided_no_more_often_than_promised(tables, monkeypatch, evidence):
    """The promise is loosened to 10% a point, where 150 seeds can see it broken. The false-alarm rate is 1e-4."""
    monkeypatch.setattr("learnopt.analysis.studies.claims.study.FALSE_VERDICT", 0.1 * 1000)
    monkeypatch.setattr("learnopt.analysis.estimation.statistic.exact_mean", lambda *_: None)
    text, keys = CALIBRATED[evidence]
    points = tables("claims", check=text, seed=range(150), **keys)["points"]
    assert set(points["evidence"]) == {evidence}
    assert stats.binom.sf((points["verdict"] != "undecided").sum() - 1, 150, 0.1) > 1e-4


@pytest.mark.parametrize("evidence", CALIBRATED)
def test_a_claim_false_by_three_percent_is_refuted_for_every_seed(tables, monkeypatch, evidence):
    monkeypatch.setattr("learnopt.analysis.estimation.statistic.exact_mean", lambda *_: None)
    text, keys = CALIBRATED[evidence]
    stronger = text.replace(">= ", ">= 1.03*(") + ")"
    points = tables("claims", check=stronger, seed=range(10), **keys | {"trials": 1e6})["points"]
    assert set(points["verdict"]) == {"refuted"}


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("P(full_rank) >= 168/512", "holds"),
        ("P(full_rank) > 168/512", "refuted"),
        ("P(full_rank) >= 168/512 + 1e-30", "refuted"),
        ("0.3 <= P(full_rank)", "holds"),
        ("0.3 <= P(full_rank) <= 0.32", "refuted"),
        ("P(full_rank) >= -1", "vacuous"),
        ("P(not full_rank) <= 1", "vacuous"),
        ("P(full_rank, N=N+200) >= 1 - 2**-200", "holds"),
        ("P(full_rank, N=N+200) >= 1 - 2**-201", "refuted"),
        ("P(full_rank, field=R) > P(full_rank)", "holds"),
        ("P(rows_needed >= n or not full_rank and sigma_min > 0) >= 1", "undecided"),
        ("P(sigma_min > 0, given=full_rank) >= 0.99", "holds"),
        ("P(full_rank, given=min_count > N) >= 0.5", "undecided"),
        ("E(rows_needed, design=fixed_size, k=2) <= 30*N", "refuted"),
    ],
)
def test_verdicts(check, text, verdict):
    assert check(text, n=3, N=3, field="F2", trials=8000)["verdict"] == verdict


@pytest.mark.parametrize(
    ("text", "keys", "verdict"),
    [
        ("P(sigma_min**2 <= min_count) >= 0.99", {"design": "fixed_size", "k": 1, "N": 12}, "holds"),
        ("P(max_error == 0, given=full_rank) >= 0.99", {"N": 12, "field": "R"}, "holds"),
        ("P(max_error > 0, given=full_rank) >= 0.01", {"N": 12, "field": "R"}, "refuted"),
        ("E(2**rows_needed) <= 1e5", {"field": "F2"}, "undecided"),  # the mean is infinite
        ("E(max_error) <= 1e-9", {"N": 30}, "undecided"),  # a lack of rank, too rare to be seen, makes it larger
        ("E(exp(40*rows_needed)) <= 1e99", {"field": "F2"}, "undecided"),
    ],
)
def test_rounding_and_heavy_tails_give_no_false_verdict(check, text, keys, verdict):
    assert check(text, n=4, trials=8000, **keys)["verdict"] == verdict


def test_slack_is_how_many_times_too_large_the_bound_is(check):
    assert check("P(full_rank) >= 1/4", n=1, N=2, field="R")["slack"] == pytest.approx(3)
    assert check("P(not full_rank) <= 2**-100", n=1, N=300, field="R")["slack"] == pytest.approx(2**200)


def test_a_wrong_formula_does_not_confirm_itself(check, monkeypatch):
    monkeypatch.setattr(Bernoulli, "full_rank_probability", lambda design, field, N: euler_bound(design.n, 2 * N))
    row = check("P(full_rank) >= 0.4", n=8, N=8, field="F2", trials=2000)
    assert (row["verdict"], row["evidence"]) == ("undecided", "trials")
    assert "disagree" in row["remark"]


def test_an_unreliable_estimate_decides_nothing(check, monkeypatch):
    monkeypatch.setattr(PlantedFailures, "failure", lambda *_: Failure(-9, -9.1, -8.9, 0.1, False))
    row = check("P(full_rank) >= 1 - 1e-20", n=8, N=80, field="R", trials=100)
    assert (row["verdict"], "not reliable" in row["remark"]) == ("undecided", True)


def test_censored_trials_decide_nothing_that_they_leave_open(check):
    keys = {"n": 8, "p": 0.05, "field": "R", "max_rows": 20, "trials": 1000}
    assert check("E(rows_needed) <= 25", **keys)["verdict"] == "undecided"
    assert check("P(full_rank) <= 0.5", N=500, **keys)["verdict"] == "undecided"


def test_undecided_says_what_would_settle_it(check):
    remark = check("P(optimal) >= 0.1", trials=2000, **GUESS)["remark"]
    assert check("P(optimal) >= 0.1", trials=re.search(r"trials=(\S+)", remark)[1], **GUESS)["verdict"] == "holds"


def test_smallest_finds_the_constant(tables):
    found = tables("claims", check="P(full_rank) >= 1 - 2**(C-N)", smallest="C", n=[1, 30], N="n+40", field="F2")
    assert found["points"]["smallest"].tolist() == pytest.approx([0, 30], abs=1e-6)
    keys = {"n": 2, "N": 100, "trials": 20_000}
    [point] = tables("claims", check="P(count <= C) >= 0.9", smallest="C", **keys)["points"].itertuples()
    assert point.smallest_low <= stats.binom.ppf(0.9, 100, 0.5) <= point.smallest_high <= point.smallest_low + 2
    assert not math.isinf(point.smallest)


@pytest.mark.parametrize(("n", "N", "scale", "least"), [(8, 100, "1", 255 * 2.0**-100), (48, 88, "2**-N", 2.0**48)])
def test_smallest_works_at_any_scale(tables, n, N, scale, least):
    found = tables("claims", check=f"P(not full_rank) <= C*{scale}", smallest="C", n=n, N=N, field="F2")
    assert found["points"]["smallest"][0] == pytest.approx(least, rel=1e-8, abs=0)


def test_p_is_the_true_density_in_check_and_in_variables(tables):
    """Of the 56 sets of at most 2 among 10 elements, 10 hold a given one."""
    keys = {"design": "at_most_k", "n": 10, "k": 2, "N": 20, "trials": 100}
    direct = tables("claims", check="P(min_count == 0) <= p", **keys)["points"]
    named = tables("claims", check="P(min_count == 0) <= ϵ", **keys, **{"ϵ": "p"})["points"]
    assert direct["bound"][0] == named["bound"][0] == 10 / 56


def test_a_claims_slack_leaves_out_points_where_it_is_only_a_limit(tables):
    found = tables("claims", check="P(min_count == 0) <= 0.9", n=1, N=[6, 60], trials=4000)
    assert found["claims"]["slack"][0] == found["points"]["slack"][0] != found["points"]["slack"][1]


def test_the_witness_is_the_smallest_and_its_command_repeats_it(cli):
    line = "study=claims check='P(full_rank) >= 1 - x/n' n=16,12,8 x=1/3,9 N=n field=R jobs=1"
    code, out, _ = cli(line)
    witness, command = re.search(r"refuted at (.*)\n +learnopt (.*)", out).groups()
    assert (code, "n=8 " in witness) == (0, True)
    code, again, _ = cli(f"{command} strict=true out=again")
    assert (code, witness in again) == (1, True)
    assert cli(line.replace("1/3,9", "9") + " strict=true")[0] == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("check='P(ful_rank) >= 0.5' N=n", "did you mean full_rank"),
        ("check='P(full_rank) >= lg(n)' N=n", "did you mean log"),
        ("check='P(full_rank) >= 1/log(n)' n=1,2 N=n", "1/log(n) at n=1"),
        ("check='P(full_rank) >= 0.5'", "needs N"),
        ("check='P(full_rank)' N=n", "no inequality"),
        ("check='P(full_rank) == 0.5' N=n", "within"),
        ("check='P(ratio) >= 0.5' N=n", "take an event"),
        ("check='P(full_rank) >= ratio' N=n", "inside P"),
        ("check='P(full_rank, feild=R) >= 0.5' N=n", "did you mean field"),
        ("check='P(full_rank) >= 0.5' N=n trails=5", "did you mean trials"),
        ("check='P(full_rank) >= 0.5' N=n optimizer=ridge", "nothing that is measured"),
        ("check='P(full_rank) >= 0.5' N=n smallest=C", "smallest must name"),
        ("check='P(full_rank) >= 1 - exp(-c*n)' n=8 N=16 field=F2 smallest=c", "write 1/c"),
        ("check='P(full_rank | min_count > 0) >= 0.5' N=n", "given="),
        ("check='P(full_rank, N=M) >= 0.5' N=n", "unknown name 'M'"),
        ("check='E([rows_needed]) <= 2'", "a list"),
        ("claim=hoefding", "did you mean hoeffding"),
    ],
)
def test_mistakes_are_pointed_to(cli, line, cause):
    code, _, error = cli(f"study=claims {line}")
    assert (code, error.count("\n")) == (2, 1)
    assert cause in error


def test_the_designs_are_not_interchangeable_for_dense_rows(tables):
    claims = tables("claims", claim="designs_interchangeable_corrected", n=16, k=14)["claims"]
    assert claims["verdict"][0] == "refuted"
