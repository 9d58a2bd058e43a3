"""Files that invite a misreading. All observations have the gains 2, 5, −1 and 0.5, on a baseline of 60."""

import itertools
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from learnopt.analysis.readers.matrices import read_matrix
from learnopt.analysis.readers.networks import read_coverage
from learnopt.analysis.readers.observations import read_observations
from learnopt.simulate.errors import InputError
from learnopt.simulate.files import read_yaml

INPUTS = Path(__file__).parent / "inputs"
NAMES, GAINS = ("age", "income", "height", "zip"), (2, 5, -1, 0.5)
FLAGS = list(itertools.product((0, 1), repeat=4))[1:]


@pytest.fixture
def saved(tmp_path):
    def saved(text):
        (tmp_path / "file.txt").write_text(text)
        return tmp_path / "file.txt"

    return saved


def gains(path, **options):
    data = read_observations(path, **options)
    fitted = np.linalg.lstsq(data.A.toarray(), data.b - 60)[0]
    return dict(zip(data.names, fitted.round(9).tolist(), strict=True))


def observations(header, write):
    return "\n".join([f"{header}\tscore", *(f"{write(flags)}\t{60 + np.dot(flags, GAINS)}" for flags in FLAGS)])


def coded(absent, present):
    return observations("\t".join(NAMES), lambda flags: "\t".join((absent, present)[flag] for flag in flags))


@pytest.mark.parametrize(
    ("name", "options", "names"),
    [
        ("ticks.csv", {}, NAMES),
        ("markdown.txt", {}, NAMES),
        ("numpy_scalars.csv", {}, "0123"),
        ("sets_and_metrics.csv", {"value": "accuracy", "ignore": ["recall"]}, NAMES),
    ],
)
def test_saved_observations(name, options, names):
    assert gains(INPUTS / name, **options) == dict(zip(names, GAINS, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        *(coded(*codes) for codes in [("off", "ON"), ("✗", "✓"), ("", "X"), ("", "✔\ufe0f"), ("❌", "✅")]),
        observations("set", lambda flags: list(np.array(NAMES)[np.array(flags, bool)])),
        coded("-", "+").replace("\t", "|").replace("\n", "\n:-|:-:|--:|---|---\n", 1),
    ],
    ids=range(7),
)
def test_other_spellings(saved, text):
    assert gains(saved(text)) == dict(zip(NAMES, GAINS, strict=True))


@pytest.mark.parametrize("text", [coded("", "✗"), coded("x", "✓"), coded("✗", "✓").replace("✗", "", 1)], ids=range(3))
def test_marks_with_two_readings_are_refused(saved, text):
    with pytest.raises(InputError, match="is not 0/1"):
        read_observations(saved(text))


@pytest.mark.parametrize(
    "write",
    [
        list,
        lambda flags: np.array(flags, float),
        lambda flags: list(np.array(flags, bool)),
        lambda flags: ";".join(str(2 * flag - 1) for flag in flags),
        lambda flags: [2 * flag for flag in flags],
        lambda flags: dict(zip(NAMES, flags, strict=True)),
    ],
)
def test_a_mask_is_no_set(saved, write):
    for path in saved(observations("set", write)), INPUTS / "masks.csv":
        with pytest.raises(InputError, match="a flag for each element"):
            read_observations(path)


def test_a_name_in_one_set_alone_is_noted():
    assert read_observations(INPUTS / "all_row.csv").notes[0].startswith("'All' is in only one set")
    assert read_observations(INPUTS / "removed.csv").notes[0].endswith("not as the one removed")
    assert read_observations(INPUTS / "numpy_scalars.csv").notes == ()


def test_no_advice_leads_to_a_misreading(saved):
    with pytest.raises(InputError, match=r"if features lists the sets, give ignore=recall$"):
        read_observations(INPUTS / "sets_and_metrics.csv", value="accuracy")
    with pytest.raises(InputError, match=r"give value=$"):
        read_observations(saved("y,z,set\n1,2,a\n3,4,b\n5,6,a b\n"))
    with pytest.raises(InputError, match=r"'M' is not a number$"):
        read_matrix(INPUTS / "matrix.sms")
    with pytest.raises(InputError, match="ignore="):
        read_matrix(saved("a,b,kind\n1,0,odd\n1,1,even\n"))


@pytest.mark.parametrize("value", ["inf", "-Infinity", "０.５"])
def test_a_first_row_with_a_broken_value_is_no_header(saved, value):
    with pytest.raises(InputError, match="row 2, column 2"):
        read_observations(saved(f"set,y\ncolour,{value}\nedges,1\nshade,2\n"))


def test_markdown_holds_matrices_and_edges_too(saved):
    path = saved("| source | target |\n|--:|--:|\n| 1 | 2 |\n| 2 | 3 |\n")
    assert read_matrix(path).A.tolist() == [[1, 2], [2, 3]]
    assert read_coverage(path)[0] == ("1", "2", "3")


@pytest.mark.parametrize("layers", [1, 2, 7])
@pytest.mark.parametrize("line", ["{layer} {u} {v} 1", "{layer} {u} {v}", "{u} {layer} {v}"])
def test_a_layer_is_no_node(saved, line, layers):
    edges = nx.petersen_graph().edges
    text = "\n".join(line.format(layer=place % layers, u=u, v=v) for place, (u, v) in enumerate(edges))
    with pytest.raises(InputError, match="nodes after its second column"):
        read_coverage(saved(text))


def test_a_multiplex_network_is_read_once_its_columns_have_names(saved):
    with pytest.raises(InputError, match="name every column in a header"):
        read_coverage(INPUTS / "multiplex.edges")
    covers = read_coverage(saved("layer source target weight\n" + (INPUTS / "multiplex.edges").read_text()))[1]
    assert max((one | other).sum() for one, other in itertools.combinations(covers.toarray(), 2)) == 6


@pytest.mark.parametrize("graph", [nx.karate_club_graph(), nx.les_miserables_graph()], ids=len)
def test_whole_weights_are_no_nodes(saved, graph):
    lines = nx.generate_edgelist(nx.convert_node_labels_to_integers(graph), data=["weight"])
    assert len(read_coverage(saved("\n".join(lines)))[0]) == len(graph)


@pytest.mark.parametrize("line", ["n:\xa08", "n\xa0: 8", "\xa0\xa0width: 3", "  -\u202f8"])
def test_a_no_break_space_in_yaml_is_named(saved, line):
    with pytest.raises(InputError, match=r"line 2: .*no-break space"):
        read_yaml(saved(f"figure:\n{line}\nN: 4\n"))
    assert read_yaml(saved("title: Figure\xa0:\xa01\n")) == {"title": "Figure\xa0:\xa01"}
