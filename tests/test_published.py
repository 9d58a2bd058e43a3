"""The quick ones among the published results, each beside a twin whose constant is 10% off."""

import pytest
import yaml

pytestmark = pytest.mark.usefixtures("undrawn")

QUICK = (
    *("corank_f2", "corank_law", "network_coding", "network_coding_variance", "macwilliams", "macwilliams_graph"),
    *("singular", "basak_rudelson", "xorsat", "sparse_rank", "fixed_column", "bai_yin_least"),
    *("gordon_least", "gordon_largest", "davidson_szarek", "wigner", "real_eigenvalues", "wishart"),
)
SLOW = "peeling", "tracy_widom", "tracy_widom_variance", "bounded_curvature"
UPPER_BOUNDS = "gordon_largest", "davidson_szarek"  # these stay true with a larger constant


@pytest.mark.parametrize("name", [*QUICK, *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW)])
def test_a_result_holds_and_its_false_twin_is_refuted(name, root, tables, tmp_path, monkeypatch):
    """A false verdict has a chance of at most 0.001 in each run."""
    monkeypatch.chdir(root)
    true = yaml.safe_load((root / "examples" / "published.yaml").read_text())[name]
    factor = 0.9 if name in UPPER_BOUNDS else 1.1
    false = true | {"over": true["over"] | {"theory": f"{factor}*({true['over']['theory']})"}}
    (tmp_path / "twins.yaml").write_text(yaml.safe_dump({"true_one": true, "twin": false}, sort_keys=False))
    assert tables("claims", file=tmp_path / "twins.yaml")["claims"]["verdict"].tolist() == ["holds", "refuted"]
