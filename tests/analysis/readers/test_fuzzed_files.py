"""Whatever a file holds, a reader returns something sound or raises InputError with one line."""

import gzip
import io
import zipfile
from functools import partial

import numpy as np
import openpyxl
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

from learnopt.analysis.config.objectives import load_objective
from learnopt.analysis.readers.matrices import read_matrix
from learnopt.analysis.readers.observations import read_observations
from learnopt.simulate.errors import InputError

pytestmark = pytest.mark.slow

PIECES = [
    *"01-+,;.|\"'\t \n\r#%[]{}$²٣\x85\u2028\0",
    "\n",
    "2",
    "1e999",
    "1,000",
    "NA",
    "a",
    "true",
    "9" * 30,
    "sep=;",
    "",
]
pieces = st.sampled_from([piece.encode() for piece in PIECES]) | st.binary(max_size=2)
edits = st.lists(st.tuples(st.integers(0, 10**4), st.integers(0, 3), pieces), max_size=4)


def written(write, *arguments):
    file = io.BytesIO()
    write(file, *arguments)
    return file.getvalue()


def workbook():
    book = openpyxl.Workbook()
    for row in ["a", "b", "y"], [1, 0, 3], [True, 1, 4]:
        book.active.append(row)
    return written(book.save)


def edited(content, changes):
    for place, cut, piece in changes:
        place %= len(content) + 1
        content = content[:place] + piece + content[place + cut :]
    return content


def observations(path):
    data = read_observations(path)
    assert data.A.shape == (len(data.b), len(set(data.names)))
    assert set(data.A.data) == {1}
    assert np.isfinite(data.b).all()


def matrix(path):
    A, names, _ = read_matrix(path)
    assert A.size
    assert A.shape[1] == len(set(names))
    assert all(type(entry) is int for entry in A[:9, :9].ravel().tolist())


def coverage(path, format=None):
    objective = load_objective(str(path), format)
    assert objective.n == len(set(objective.elements)) > 0
    assert len(objective.notes[0].splitlines()) == 1


MARKET = b"%%MatrixMarket matrix coordinate integer symmetric\n3 3 2\n2 1 5\n3 3 1\n"
TEXTS = [
    (observations, "csv", b"Title\na,b,y\n1,0,2.5\n0,1,3\n"),
    (observations, "csv", b"set;y\na,b;2,5\nb;3\n"),
    (matrix, "csv", b",a,b\nx,1,0\ny,0,1\n"),
    (matrix, "txt", b"0011\n1010\n"),
    (matrix, "mtx", MARKET),
    (matrix, "mtx", b"%%MatrixMarket matrix array real general\n2 1\n1\n0\n"),
    (matrix, "alist", b"2 1\n1 2\n1 1\n2\n1\n1\n1 2\n"),
    (matrix, "npy", written(np.save, np.eye(2))),
    (coverage, "mtx", MARKET),
    (coverage, "csv", b"source,target\na,b\nb,c\n"),
    (coverage, "txt", b"1 2\n2 3\n3 4\n4 1\n"),
    (coverage, "csv", b"#a,b\n,V1,V2,w\n1,#a,b,2\n2,b,#c,1\n"),
    (coverage, "txt", b"% bip\n(0, 1) (1, 1) {}\n(0, 1) (2, 1) {}\n"),
    (coverage, "sif", b"a r b c\nd\n"),
    (coverage, "net", b'*Vertices 2\n1 "a"\n2 "b"\n*Edges\n1 2\n'),
    (coverage, "gml", b'graph [\nnode [ id 0 label "a" ]\nnode [ id 1 ]\nedge [ source 0 target 1 ]\n]\n'),
    (coverage, "graphml", b'<graphml><graph><node id="a"/><edge source="a" target="a"/></graph></graphml>'),
    (matrix, "csv.gz", gzip.compress(b"1,0\n0,1\n", mtime=0)),
    (matrix, "csv", b"#,a,b\n1,1,0\n2,0,1\n3,1,1\n"),
    (observations, "tsv", b"set\ty\nc('a', 'b')\t2\nfrozenset({'b'})\t3\n"),
    (partial(coverage, format="edgetable"), "csv", b"who,whom\n#a,b\nb,c\n"),
    (partial(coverage, format="edgelist"), "txt", b"a b c\nb c\n"),
    (partial(coverage, format="orlib"), "txt", b"2 2\n1 1\n1 2\n2 1 2\n"),
]
ARCHIVES = [
    (observations, "xlsx", workbook()),
    (matrix, "xlsx", workbook()),
    (matrix, "npz", written(np.savez, np.eye(2))),
    *(
        (matrix, "npz", written(scipy.sparse.save_npz, scipy.sparse.eye_array(3, format=f)))
        for f in ("csr", "coo", "dia")
    ),
]


@pytest.fixture(scope="module")
def survives(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")

    def survives(check, extension, content):
        (path := folder / f"file.{extension}").write_bytes(content)
        try:
            check(path)
        except InputError as error:
            return len(str(error).splitlines()) == 1
        return True

    return survives


@pytest.mark.parametrize("case", range(len(TEXTS)))
@settings(max_examples=150)
@given(changes=edits, soup=st.lists(pieces, max_size=20))
def test_edited_and_random_files(survives, case, changes, soup):
    check, extension, content = TEXTS[case]
    assert survives(check, extension, edited(content, changes))
    assert survives(check, extension, b"".join(soup))


@pytest.mark.parametrize("case", range(len(ARCHIVES)))
@given(changes=edits, member=st.integers(0, 99))
def test_archives_edited_outside_and_inside(survives, case, changes, member):
    check, extension, content = ARCHIVES[case]
    assert survives(check, extension, edited(content, changes))
    repacked = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as before, zipfile.ZipFile(repacked, "w") as after:
        for place, name in enumerate(before.namelist()):
            after.writestr(name, edited(before.read(name), changes if place == member % len(before.filelist) else []))
    assert survives(check, extension, repacked.getvalue())
