import pytest

from learnopt.analysis.config.run_file import user_config
from learnopt.analysis.config.settings import make_settings


@pytest.mark.parametrize("name", ["run.yaml", "run.yml", "RUN.YAML"])
def test_an_interpolation_changes_no_other_value(tmp_path, name):
    (tmp_path / name).write_text("n: 010\np: 1e-400\nout: 1.10\ncauses: no\nk:\nN: ${n}\n")
    typed = {"n": "010", "p": "1e-400", "out": "1.10", "causes": "no", "k": None, "N": "010"}
    assert user_config(tmp_path, name) == {"study": None} | typed


@pytest.mark.parametrize("defaults", ["[config, {override study: tail}, _self_]", "[{study: tail}, _self_]"])
def test_a_defaults_list_chooses_the_study(tmp_path, defaults):
    (tmp_path / "run.yaml").write_text(f"defaults: {defaults}\nn: 6\n")
    settings = make_settings(user_config(tmp_path, "run"))
    assert (settings.study, settings.given) == ("tail", {"n": "6"})


def test_the_files_that_it_includes_are_read_as_typed_too(tmp_path):
    (tmp_path / "sizes").mkdir()
    (tmp_path / "sizes" / "small.yaml").write_text("# @package _global_\nout: 1.10\n")
    (tmp_path / "base.yaml").write_text("defaults: [{sizes: small}, _self_]\np: 1e-400\n")
    (tmp_path / "run.yaml").write_text("defaults: [base, _self_]\nstudy: tail\n")
    assert user_config(tmp_path, "run") == {"study": "tail", "out": "1.10", "p": "1e-400"}


def test_it_may_include_a_file_from_above_or_through_a_link(tmp_path):
    (tmp_path / "runs").mkdir()
    (tmp_path / "base.yaml").write_text("out: 1.10\n")
    (tmp_path / "other.yaml").write_text("n: 6\n")
    (tmp_path / "runs" / "link.yaml").symlink_to(tmp_path / "other.yaml")
    (tmp_path / "runs" / "run.yaml").write_text("defaults: [../base@_here_, link, _self_]\n")
    assert user_config(tmp_path / "runs", "run") == {"study": None, "out": "1.10", "n": "6"}
