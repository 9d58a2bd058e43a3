"""The colour at each point of a heat map, read back from its mesh, is the table's estimate."""

import math

import numpy as np
import pytest

from learnopt.analysis import run

pytestmark = pytest.mark.usefixtures("undrawn")


def colour_at(axes, x, y):
    [mesh] = axes.collections
    corners = mesh.get_coordinates()
    return mesh.get_array()[np.searchsorted(corners[:, 0, 1], y) - 1, np.searchsorted(corners[0, :, 0], x) - 1]


@pytest.mark.parametrize(
    ("study", "keys", "figure", "x", "y"),
    [
        ("rank", {"n": 6, "p": [0.2, 0.3, 0.5], "N": [6, 8, 12, 13]}, {"y": "N"}, "p", "N"),
        ("rank", {"n": 6, "p": [0.2, 0.3, 0.5]}, {"y": "p"}, "N", "p"),
        ("rank", {"n": [4, 8, 64], "N": "range(n, n + 5)"}, {"x": "N/n", "y": "n"}, "N/n", "n"),
        ("measure", {"of": "E(rank)", "n": [4, 6], "c": [1, 2, 3], "N": "c*n"}, {"x": "n", "y": "N"}, "n", "N"),
        ("measure", {"of": "P(rank > t)", "n": [4, 5, 6], "t": [2, 3]}, {"y": "2*t", "log": "xy"}, "n", "2*t"),
    ],
)
def test_each_point_has_the_colour_of_its_estimate(study, keys, figure, x, y, tmp_path):
    result = run(study, **keys, field="F2", trials=50, figure=figure, out=tmp_path, jobs=1)
    table, (axes, _) = result.tables[study], result.figure().axes
    numbers = table.select_dtypes("number").astype(float)
    assert list(map(colour_at, [axes] * len(table), numbers.eval(x), numbers.eval(y))) == table["estimate"].tolist()
    assert not result.plots[0].note


def test_names_take_an_axis_and_other_keys_get_panels(tmp_path):
    keys = {"of": "E(rank)", "n": [3, 4], "p": [0.2, 0.5], "field": "R,F2", "trials": 50}
    result = run("measure", **keys, figure={"x": "n", "y": "field"}, out=tmp_path, jobs=1)
    *panels, _ = result.figure().axes
    for row in result.tables["measure"].itertuples():
        assert colour_at(panels[row.p == 0.5], row.n, int(row.field == "F2")) == row.estimate
    assert "F" in panels[0].get_yticklabels()[1].get_text()


def test_points_that_share_a_cell_are_told(tmp_path):
    result = run("rank", n=4, p=[0.3, 0.5], N=[4, 5, 6], field="F2", trials=5, figure={"y": "abs(N-5)"}, out=tmp_path)
    assert "2 of 6 points lie in the cell of another" in result.plots[0].note


def test_each_measurement_has_a_scale_of_its_own_even_without_a_key_of_the_axes(tmp_path):
    keys = {"of": ["P(sigma_min > t)", "E(sum(A))"], "n": [4, 8], "t": [0.1, 0.2, 0.5], "trials": 50}
    result = run("measure", **keys, figure={"x": "t", "y": "n"}, out=tmp_path, jobs=1)
    events, sums, *_ = result.figure().axes
    for row in result.tables["measure"].query("of == 'E(sum(A))'").itertuples():
        assert [colour_at(sums, t, row.n) for t in keys["t"]] == [row.estimate] * 3
    assert events.collections[0].norm.vmax <= 1 < sums.collections[0].norm.vmin
    assert (events.get_xticks().tolist(), events.get_yticks().tolist()) == (keys["t"], keys["n"])


def test_points_without_a_place_and_overlays_without_one_height_are_told(tmp_path):
    figure = {"x": "p", "y": "1/(N-4)", "overlay": ["N*p", "2*p"]}
    result = run("rank", n=4, p=[0.3, 0.5], N=[4, 5, 6], field="F2", trials=5, figure=figure, out=tmp_path, jobs=1)
    assert "2 points have no place" in result.plots[0].note
    assert "changes along it is not drawn" in result.plots[0].note
    [line] = [line.get_xydata() for line in result.figure().axes[0].lines if line.get_gid() == "overlay"]
    np.testing.assert_allclose(line[:, 1], 2 * line[:, 0])


def test_the_phase_diagram_has_the_whole_curves_and_an_overlay_is_a_curve_on_it(tmp_path):
    keys = {"n": 8, "p": [0.2, 0.3, 0.4, 0.5], "N": [8, 9, 12], "field": "F2", "trials": 200}
    result = run("rank", **keys, figure={"of": "phase", "overlay": "log(n)/(n*p)"}, out=tmp_path, jobs=1)
    axes, _ = result.figure("phase").axes
    for row in result.tables["rank"].itertuples():
        assert colour_at(axes, row.p, row.N / 8) == row.estimate
    [line] = [line.get_xydata() for line in axes.lines if line.get_gid() == "overlay"]
    np.testing.assert_allclose(line[:, 1], math.log(8) / 8 / line[:, 0])
    assert axes.get_ylim()[0] > line[:, 1].min()
