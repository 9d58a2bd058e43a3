import pickle

import networkx as nx
import numpy as np
import pytest

from learnopt.analysis.config.objectives import load_objective
from learnopt.simulate.errors import InputError
from learnopt.simulate.optimize.optimum import value_of


@pytest.fixture
def written(tmp_path):
    def load(text, name="own.yaml", format=None):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return load_objective(str(tmp_path / name), format)

    return load


def value(objective, *elements):
    return value_of(objective.draw(objective.n, 0, 0), objective.n, np.array(elements, int))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{kind: additive, weights: [1/4, 2e0, 7]}", 2.25),
        ("{kind: concave, weights: [9, 16, 1], power: 1/2}", 5),
        ("{kind: concave, weights: [9, 16, 1], cap: 16, power: 0.5}", 4),
        ("{kind: coverage, covers: {a: [x, y, y], b: [y, no], c: []}, weights: {y: 10}}", 12),
        ("{kind: facility_location, similarity: {a: [1, 5], b: [3, 2], c: [9, 9]}}", 8),
    ],
)
def test_each_kind_has_the_value_that_its_yaml_states(written, text, expected):
    assert value(written(text), 0, 1) == expected


def test_networks_agree_with_networkx():
    graph = nx.les_miserables_graph()
    nodes, coverage = list(graph), load_objective("les_miserables")
    chosen = [nodes[i] for i in (0, 10, 48)]
    assert [coverage.element_name(i) for i in (0, 10, 48)] == chosen
    assert value(coverage, 0, 10, 48) == len(set(chosen).union(*(graph[node] for node in chosen)))
    distances = nx.multi_source_dijkstra_path_length(graph, set(chosen), weight=lambda *edge: 1)
    assert value(load_objective("les_miserables_facilities"), 0, 10, 48) == sum(0.5**d for d in distances.values())


def test_a_file_is_found_beside_the_yaml_that_names_it(written):
    direct = written("Zoë NA\nNA 007\n", "edges.txt")
    assert written("{kind: coverage, file: edges.txt, format: edgelist}") == direct
    assert sorted(direct.elements) == ["007", "NA", "Zoë"]


def test_a_file_is_described_in_a_note_that_is_no_part_of_the_identity(written, tmp_path):
    direct, named = written("a b\nb c\n", "edges.txt"), written("{kind: coverage, file: edges.txt}")
    note = f"Read {tmp_path / 'edges.txt'}: 3 nodes, from 2 rows and the columns 1 and 2."
    assert (direct.notes, named.notes, load_objective("karate").notes) == ((note,), (note,), ())
    headed = written("source,target\na,b\nb,c\n", "edges.csv")
    assert (headed == direct, headed.notes == direct.notes) == (True, False)


@pytest.mark.parametrize(
    ("text", "format", "identity"),
    [
        ("x10 x2\nx2 B\nB a\na x10\na 7\n7 007\n", None, "b2cca354091efc570e30523e"),
        ("source,target\nRene\u0301,ann\nRenf,ann\nRenf,bob\n", None, "318103323439c3edebcd1a66"),
        ("3 3\n1 1 1\n1 1\n0\n2 1 3\n", "orlib", "16a1dece31d1fc0a23ef3dba"),
    ],
)
def test_files_keep_the_identity_under_which_their_trials_are_stored(written, text, format, identity):
    assert written(text, "file.txt", format).identity == identity


def test_content_decides_identity_and_a_name_does_not(written):
    same = written("{kind: additive, law: pareto, shape: 1.5}")
    assert {same, load_objective("pareto"), pickle.loads(pickle.dumps(same))} == {same}
    assert written("{kind: additive, law: pareto, shape: 2}") != same
    assert written("a b\nb c\n", "edges.txt") != written("a b\na c\n", "edges.txt")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("law: uniform", "needs a kind"),
        ("kind: aditive", "did you mean additive"),
        ("kind: [additive]", "kind takes one value"),
        ("kind: additive", "exactly one of law, weights"),
        ("{kind: additive, law: uniform, weights: [1]}", "exactly one of"),
        ("{kind: additive, weigths: [1]}", "did you mean weights"),
        ("{kind: additive, law: normal}", "unknown law"),
        ("{kind: additive, law: uniform, shape: 2}", "shape goes with law: pareto"),
        ("{kind: additive, law: sparse, share: 0}", "share must be"),
        ("{kind: additive, weights: []}", "list of numbers"),
        ("{kind: additive, weights: [1, -2]}", "entry 2 of weights"),
        ("{kind: additive, weights: [nan]}", "entry 1 of weights"),
        ("{kind: additive, weights: [1e-400]}", "entry 1 of weights"),
        ("{kind: additive, weights: [[1]]}", "entry 1 of weights"),
        ("{kind: concave, law: uniform}", "needs a power"),
        ("{kind: concave, law: uniform, power: 2}", "power must be"),
        ("{kind: coverage, covers: {a: x}}", "list of items"),
        ("{kind: coverage, covers: {a: [x]}, weights: {z: 1}}", "unknown item"),
        ("{kind: coverage, network: karate_club_graph, weights: {z: 1}}", "weights goes with covers"),
        ("{kind: coverage, network: karate_club}", "did you mean karate_club_graph"),
        ("{kind: coverage, file: absent.txt}", "cannot read"),
        ("{kind: facility_location, similarity: {a: [1], b: [1, 2]}}", "equally long"),
    ],
)
def test_bad_yaml_gets_one_line_with_its_file(written, text, message):
    with pytest.raises(InputError, match=rf"own\.yaml: .*{message}.*$"):
        written(text)


@pytest.mark.parametrize(
    ("text", "message"), [("paretto", "did you mean pareto"), ("absent.mtx", "cannot read"), ("f.py", "f.py:make")]
)
def test_a_bad_name_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        load_objective(text)
