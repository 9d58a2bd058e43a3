import gzip
import io
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from learnopt.analysis.readers.matrices import read_matrix
from learnopt.simulate.errors import InputError

A = [[0, 0, 1, 1], [1, 0, 1, 0], [0, 1, 1, 0]]
MARKET = "%%MatrixMarket matrix coordinate integer general\n"
ALIST = "4 3\n3 2\n1 1 3 1\n2 2 2\n2 0 0\n3 0 0\n1 2 3\n1 0 0\n3 4\n1 3\n2 3\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("matrices")

    def read(content, extension="csv", **options):
        path = folder / f"matrix.{extension}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_matrix(path, **options)

    return read


def written(write, *arguments, **options):
    file = io.BytesIO()
    write(file, *arguments, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "0,0,1,1\n1,0,1,0\n0,1,1,0",
        "0011\n1010\n0110\n",
        "Checks\r0011\r\r1010\r0110\r",
        "\ufeffa;b;c;d\r\n0,0;0;1,00;1\r\n;;;\r\n1;0;1;0\r\n0;1;1;0\r\n",
        "Run 3, in May\n\n a\tb\tc\td\nFALSE\tfalse\tTRUE\tTrue\n1\t0\t1\t0\n0\t1\t1\t0\n",
        "# saved\n  0  0 1\t1\n  1  0 1 0\n  0  1 1 0\n",
        "sep=|\n0|0|1|1|\n1|0|1|0|\n0|1|1|0|\n",
        ",,,,\n,0,0,1,1\n,1,0,1,0\n,0,1,1,0\n",
        '"V1" "V2" "V3" "V4"\n"r1" 0 0 1 1\n"r2" 1 0 1 0\n"r3" 0 1 1 0\n',
        '"V1" "V2" "V3" "V4"\n"1" 0 0 1 1\n"2" 1 0 1 0\n"3" 0 1 1 0\n',
        "#NOTE! made by hand\n0 0 1 1\n%REF!\n1 0 1 0\n0 1 1 0\n",
        "# a b c d\n1 0 0 1 1\n2 1 0 1 0\n3 0 1 1 0\n",
        *(pd.DataFrame(A, [7, 8, 12], list("abcd")).to_csv(index_label=name) for name in ("#", "#id", "ID", "No.")),
        pd.read_csv(io.StringIO(pd.DataFrame(A).to_csv())).to_csv(),
        "sample,0,1,2,3\nx,0,0,1,1\ny,1,0,1,0\nz,0,1,1,0\n",
        pd.DataFrame(A).to_string(),
        str(np.array(A, float)),
        repr(A).replace("], ", "],\n "),
        written(np.savetxt, A),
        pd.DataFrame(A).to_csv(),
        pd.DataFrame(A).to_csv(index=False),
        pd.DataFrame(A, index=list("xyz"), columns=["NA", "b", "c", "d"]).to_csv(),
        MARKET + "% note\n%NOTE! x\n%WHY?\n3 4 6\n1 3 1\n1 4 1\n2 1 1\n2 3 1\n3 2 1\n3 3 1\n",
    ],
)
def test_text_as_people_save_it(read, text):
    assert read(text).A.tolist() == A


def test_r_writes_no_header_over_its_row_numbers(read):
    assert read("V1\tV2\n1\t5\t6\n2\t7\t8\n3\t9\t4\n").A.tolist() == [[5, 6], [7, 8], [9, 4]]


def test_what_is_left_out_is_told(read):
    matrix = read("My matrix\n,a,b,run\nx,1,0,7\ny,1,1,8\n", ignore=["RUN"])
    assert (matrix.A.tolist(), matrix.names) == ([[1, 0], [1, 1]], ("a", "b"))
    assert [note.split(" is ")[0] for note in matrix.notes] == ["all above row 2", "column 'run'", "column 1"]


@pytest.mark.parametrize(
    "rows", [[[1, 2, 3], [4, 5, 6], [7, 8, 9]], [[1, 2, 3], [0, 1, 0], [0, 0, 1]], [[5], [-3]], [[1]]]
)
def test_a_first_row_of_numbers_is_data(read, rows):
    assert read("\n".join(",".join(map(str, row)) for row in rows)).A.tolist() == rows


@given(st.lists(st.lists(st.integers(-(2**200), 2**200), min_size=2, max_size=2), min_size=1, max_size=4))
def test_integers_are_exact(read, rows):
    assert read("a,b\n" + "".join(f"{a},{b}.0\n" for a, b in rows)).A.tolist() == rows
    entries = "".join(f"{i + 1} {j + 1} {value}\n" for i, row in enumerate(rows) for j, value in enumerate(row))
    assert read(f"{MARKET}{len(rows)} 2 {2 * len(rows)}\n{entries}", "mtx").A.tolist() == rows


def test_integers_past_pythons_limit_on_digits(read):
    assert read("1," + "9" * 5000).A.tolist() == [[1, 10**5000 - 1]]


@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
@pytest.mark.parametrize("form", [np.array, scipy.sparse.coo_array])
@pytest.mark.parametrize("dtype", [int, float])
def test_matrix_market_as_scipy_writes_it(read, symmetry, form, dtype):
    B = np.random.default_rng(0).integers(-2, 3, (5, 5))
    B = {"general": B[:3], "symmetric": B + B.T, "skew-symmetric": B - B.T}[symmetry]
    assert (read(written(scipy.io.mmwrite, form(B.astype(dtype)), symmetry=symmetry), "mtx").A == B).all()


def test_alist_with_and_without_padding(read):
    assert read(ALIST, "alist").A.tolist() == read(ALIST.replace(" 0", ""), "txt", format="alist").A.tolist() == A


@pytest.mark.parametrize("dtype", [bool, np.uint8, ">i4", np.float16, float])
def test_numpy_files(read, dtype):
    B = np.array(A, dtype)
    assert read(written(np.save, B), "npy").A.tolist() == A
    assert read(written(np.save, np.asfortranarray(B)), "NPY").A.tolist() == A
    assert read(written(np.savez_compressed, H=B, seed=3), "npz").A.tolist() == A


def test_large_floats_are_exact(read):
    assert read(written(np.save, np.array([[2.0**70, -1]])), "npy").A.tolist() == [[2**70, -1]]


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia"])
def test_scipys_sparse_files(read, layout):
    assert read(written(scipy.sparse.save_npz, scipy.sparse.csr_array(A).asformat(layout)), "npz").A.tolist() == A


def test_a_workbook(read):
    book = openpyxl.Workbook()
    for row in [["Title"], [], list("abcd"), *A]:
        book.active.append(row)
    assert read(written(book.save), "xlsx").A.tolist() == A


@pytest.mark.parametrize("large", [2**53 + 1, -(10**20), 1e30])
def test_a_workbook_holds_large_integers_only_as_text(read, large):
    book = openpyxl.Workbook()
    for row in ["a", "b", "stamp"], [2**53 - 1, str(2**53 + 3), large]:
        book.active.append(row)
    assert read(written(book.save), "xlsx", ignore=["stamp"]).A.tolist() == [[2**53 - 1, 2**53 + 3]]
    with pytest.raises(InputError, match=r"row 2, column 3.*rounds"):
        read(written(book.save), "xlsx")


@pytest.mark.parametrize(
    ("content", "extension"),
    [(ALIST.encode(), "alist"), (written(np.save, A), "npy"), (pd.DataFrame(A).to_csv().encode(), "csv")],
    ids=["alist", "npy", "csv"],
)
def test_gzip_keeps_the_format_of_the_inner_extension(read, content, extension):
    assert read(gzip.compress(content), f"{extension}.gz").A.tolist() == A


BAD_INDEX = {"format": "csr", "shape": (2, 2), "data": [1], "indices": [10**6], "indptr": [0, 1, 1]}


@pytest.mark.parametrize(
    ("content", "extension", "cause"),
    [
        ("1,0\n\n0,0.5\n", "csv", "row 3, column 2: '0.5' is not an integer.*no exact rank"),
        ("1,1.0000000000000000000000000000001\n", "csv", "not an integer"),
        ("1,x,0\n0,1,1\n", "csv", "row 1, column 2: 'x' is not a number"),
        (",0,1\n0,1,1\n1,1,0\n0,0,1\n", "csv", "row 1, column 1: the entry is missing"),
        ("1,0\n#N/A,1\n", "csv", "row 2, column 1"),
        ("1,0,1\n0,1\n1,1,1\n", "csv", "row 2, column 3: the entry is missing"),
        ("1,0\n0,1,1\n1,1\n", "csv", "row 2.*more cells than row 1"),
        ("a,b,c\n1,0,\n0,1,\n", "csv", "row 2, column 3"),
        ("a,a\n1,0\n", "csv", "column 2: the name 'a' is repeated"),
        ("1\t1,000\n", "csv", "decimals or thousands"),
        ("0011\n101\n0110\n", "txt", "row 2, column 4: the entry is missing"),
        ("0011 0101\n1000 0001\n", "txt", "one entry or several"),
        ("1e999999999,1\n", "csv", "limit"),
        ("", "csv", "no data"),
        (",a,b\nx,1,0\n#y,0,1\n", "csv", "row 3.*may be a comment or a row"),
        (b"1,0\n", "csv.gz", "Not a gzipped file"),
        (gzip.compress(b"1,0\n", mtime=0)[:-6], "csv.gz", "ended before"),
        (gzip.compress(b"1,0\n", mtime=0)[:10] + b"\xff" * 9, "csv.gz", "decompressing"),
        (MARKET + "2 2 3\n1 1 1\n2 2 1\n", "mtx", "2 entries, but its header says 3"),
        (MARKET + "2 2 1\n1 1 1\n2 2 1\n", "mtx", "2 entries, but its header says 1"),
        (MARKET + "2 2 2\n1 1 1\n1 1 1\n", "mtx", "line 4.*twice"),
        (MARKET + "2 2 1\n0 1 1\n", "mtx", "line 3: the row must be from 1"),
        (MARKET.replace("integer", "complex") + "1 1 1\n1 1 1 1\n", "mtx", "complex"),
        (MARKET.replace("general", "symmetric") + "2 2 2\n1 2 1\n2 1 2\n", "mtx", "symmetry"),
        (ALIST.replace("3 4\n1 3", "2 4\n1 3"), "alist", "disagree"),
        (ALIST[:-4], "alist", "ends too soon"),
        (written(np.save, np.array([[1, np.nan]])), "npy", "row 1, column 2: nan is not an integer"),
        (written(np.save, np.array([[1]], object)), "npy", "pickled"),
        (written(np.save, np.ones(3)), "npy", "must hold a matrix"),
        (written(np.savez, A, A), "npz", "must hold one matrix"),
        (written(np.savez, **BAD_INDEX), "npz", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_refusals_name_the_cause(read, content, extension, cause):
    with pytest.raises(InputError, match=cause):
        read(content, extension)


def zip_of_zeros(declared=None):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("A.npy", "w") as member:
            for _ in range(210):
                member.write(bytes(2**20))
        if declared:
            archive.filelist[0].file_size = declared
    return file.getvalue()


def test_false_headers_and_swelling_archives_allocate_nothing(read, monkeypatch):
    monkeypatch.setattr("learnopt.simulate.files.read_bytes.__defaults__", (2**21,))  # the buffer that a read reserves
    monkeypatch.setattr("learnopt.simulate.files.read_text.__defaults__", (2**21,))
    header = {"descr": "<i8", "fortran_order": False, "shape": (10**9, 10)}
    files = [
        (MARKET + "1000000000 10 1\n1 1 1\n", "mtx"),
        (MARKET + "1000000 10000 1\n1 1 1\n", "mtx"),
        (MARKET + "10 10 1000000000\n1 1 1\n", "mtx"),
        ("10 1000000000\n1 1\n", "alist"),
        (gzip.compress(bytes(2**20)) * 10_000, "csv.gz"),
        (written(np.lib.format.write_array_header_1_0, header), "npy"),
        (written(np.savez, **BAD_INDEX | {"shape": (10**9, 10)}), "npz"),
        *((archive, extension) for archive in (zip_of_zeros(), zip_of_zeros(1000)) for extension in ("npz", "xlsx")),
    ]
    for content, extension in files:
        tracemalloc.start()
        with pytest.raises(InputError, match=r"limit|header says|damaged"):
            read(content, extension)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 10 * 2**20
