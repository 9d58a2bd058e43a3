import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnopt.analysis.readers.observations import read_observations
from learnopt.simulate.errors import InputError

CLEAN = ("NA", "b", "é"), [[1, 0, 1], [0, 1, 0], [1, 1, 1], [0, 0, 0]], [1203.5, -2.25, 7, 0.125]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("observations") / "runs.csv"

    def read(text, **options):
        path.write_bytes(text.encode())
        return read_observations(path, **options)

    return read


def content(data):
    return data.names, data.A.toarray().tolist(), data.b.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "NA,b,é,y\n1,0,1,1203.5\n0,1,0,-2.25\n1,1,1,7\n0,0,0,0.125\n",
        "\ufeffNA;b;é;y\r\n1;0;1;1.203,5\r\n0;1;0;-2,25\r\n;;;\r\n\r\n1;1;1;7\r\n0;0;0;0,125",
        "Runs, 1, 2, 3, x\n\n NA , b ,e\u0301, y\n+1,-1,+1,1203.5\n-1,1,−1,−2.25\n1,1,1,7\n-1,-1,-1,.125\n",
        "NA\tb\té\ty\nTRUE\tfalse\tYes\t1 203,5\nno\tTrue\tFALSE\t-2,25\ny\tt\t1.0\t7\nn\tf\t0\t0,125\n",
        "# NA b é y\n+ - + 1203.5\n- + - -2.25\n+  +  + 7\n- - - 1.25e-1\n",
        'Factors,,,Response\nNA,b,é,y,\n1,0,1,"$1,203.50",\n0,1,0,-$2.25,\n1,1,1,$7,\n0,0,0,$0.125,\n',
        ",NA,b,é,y\n0,1,0,1,1203.5\n1,0,1,0,-2.25\n2,1,1,1,7\n3,0,0,0,0.125\n",
        "set,value\nNA é,1203.5\nb,-2.25\né  b NA,7\n,0.125\n",
        "set,value\nNA;é,1203.5\nb,-2.25\né; b; NA,7\n{},0.125\n",
        "Trials, in May\nset;value\nNA,é;1203,5\nb;-2,25\né,b,NA;7\n-;0,125\n",
        "Trials, in May\nset,value\n\"{NA, é}\",1203.5\n{b},-2.25\n\"['é', 'b', 'NA']\",7\n[],0.125\n",
        "value\tset\n1203.5\tNA + é\n-2.25\tb\n7\tNA+B+é\n0.125\t∅\n",
        "NA,b,é,y\nHigh,low,HIGH,1203.5\nLow,high,LOW,-2.25\nHigh,high,HIGH,7\nLow,low,LOW,0.125\n",
        '"NA" "b" "é" "y"\n"1" 1 0 1 1203.5\n"2" 0 1 0 -2.25\n"3" 1 1 1 7\n"4" 0 0 0 0.125\n',
        "set\ty\nset(['NA', 'é'])\t1203.5\n('b',)\t-2.25\narray(['é' 'b' 'NA'])\t7\nset()\t0.125\n",
        "NA é,1203.5\nb,-2.25\né b NA,7\n,0.125\n",
    ],
)
def test_files_as_people_save_them(read, text):
    assert content(read(text)) == CLEAN


def test_a_workbook_with_a_cover_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About these runs"])
    sheet = book.create_sheet("runs")
    for row in [["Title"], [], [None, *CLEAN[0], "y"]]:
        sheet.append(row)
    for row, value in zip(*CLEAN[1:], strict=True):
        sheet.append([None, *map(bool, row), value])
    book.save(tmp_path / "runs.xlsx")
    data = read_observations(tmp_path / "runs.xlsx")
    assert content(data) == CLEAN
    assert data.notes == ("of the 2 sheets, only 'runs' is read", "all above row 3 is taken as a title: 'Title'")


def test_value_and_ignore(read):
    text = "run,Yield,a,b,remarks\n1,5,1,0,\n2,6,0,1,late\n3,7,1,1,\n"
    assert content(read(text, value="yield", ignore=["run", "remarks"])) == (
        ("a", "b"),
        [[1, 0], [0, 1], [1, 1]],
        [5, 6, 7],
    )
    with pytest.raises(InputError, match="did you mean Yield"):
        read(text, value="yeild")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1,2,3,y\n1,0,1,5\n0,1,1,6\n", ("1", "2", "3")),
        ("0,1,2,3\n1,0,1,5\n0,1,1,6\n", ("0", "1", "2")),
        ("1,0,5\n0,1,6\n", ("1", "2")),
        ("a,y\n1,5\n0,6\n", ("a",)),
        ("set,y\n1 10,5\n2,6\n", ("1", "2", "10")),
        ("set,y\nC++ Na+,5\nNa+ K+,6\n", ("C++", "K+", "Na+")),
        ("set,y\ngreen tea;nap,5\ngreen tea,6\n", ("green tea", "nap")),
        ("set,y\n['green tea'],5\n['nap'],6\n", ("green tea", "nap")),
        ("set\ty\n{'a, b', 'c'}\t5\n{'c'}\t6\n", ("a, b", "c")),
        ("set\ty\nc(1, 3)\t5\ninteger(0)\t6\n", ("1", "3")),
        ("set,y\nf(x) g(x),5\nf(x),6\n", ("f(x)", "g(x)")),
        ("set,y\na A,5\na,6\n", ("A", "a")),
    ],
)
def test_names(read, text, names):
    data = read(text)
    assert (data.names, data.b.tolist()) == (names, [5, 6])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,y\n1,0,5\n\n0,1,\n1,1,2\n", r"row 4, column 3 \('y'\): the value is missing"),
        ("a,b,y\n1,0,\n0,1,\n1,1,2\n", "row 2, column 3.*missing"),
        ("1,0,\n0,1,3\n1,1,2\n", "row 2.*more cells than row 1"),
        ("set,y\n011,5\n101,6\n110,7\n", "row 2.*one element or several"),
        ("set,y\na b,NA\na,1\n", "row 2, column 2.*missing"),
        ("set,y\na b,oops\na,1\n", "row 2, column 2.*'oops' is not a number"),
        ("a,b,y\n1,0,inf\n0,1,1\n", "row 2, column 3"),
        ("a,b,y\n1,0,1e999\n0,1,1\n", "limit"),
        ("a,b,y\n1,0,5%\n0,1,0.1\n", "different units"),
        ("a,b,y\n1,0,5\n0,2,1\n", r"row 3, column 2 \('b'\): '2' is not 0/1"),
        ("a,y\n1,5\n0,1\n2,1\n", "row 4, column 1"),
        ("a,b,y\n1,0,5\n,1,1\n", "row 3, column 1.*missing"),
        ("a,b,y\n1,-1,5\n0,-1,1\n1,0,1\n", "row 4, column 2.*mixes"),
        ("a,b,a,y\n1,0,1,5\n", "row 1, column 3: the name 'a' is repeated"),
        ("a,,y\n1,0,5\n", "row 1, column 2: the column has no name"),
        ("run,a,y\n1,0,5\n2,1,6\n3,1,6\n", "row 3, column 1.*ignore=run"),
        ("y,a,b\n5,0,1\n6,1,1\n", "value=y"),
        ("a,y,remarks\n1,5,fine\n0,6,late\n", "ignore=remarks"),
        ("a,b,y\n1,0,5,5\n0,1,2,5\n", "row 2.*more cells than row 1"),
        ("set,y\na,b,5\nb,c,2\n", "row 2.*more cells than row 1"),
        ("a\ty\n1\t1,234\n0\t987\n", "row 2, column 2.*decimals or thousands"),
        ("a;y\n1;1.234\n0;987\n", "decimals or thousands"),
        ("set,y\na;b,5\na b,2\n", "row 3.*one element or several"),
        ("set,y\na,5\nb,2\nTotal,7\n", "row 4.*sum up"),
        ('set,y\n"a,5\nb,2\nc,7\n', "row 2"),
        ('set,y\na,1\n"b,5\nb,2\nc",7\n', "row 3"),
        ("a,b,y\n", "no data"),
        ("a,y\n0,1\n1,2\n0.5,2\n", "row 4.*centre point"),
        ("a,b,y\nLow,Low,1\nHigh,High,2\nCenter,Center,2\n", "row 4.*centre point"),
        ("set\ty\nc(1, 3)\t5\n1:3\t6\n", "row 3.*one element or several"),
        ("set\ty\nBag('a', 'b')\t5\nBag('a')\t6\n", "row 2.*inside its brackets"),
        ("a,b,y\n0,0,1\n", "every set is empty"),
    ],
)
def test_refusals_name_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_names_with_commas_arrive_in_pieces(read):
    text = 'time,"time, s","mass, s",y\n1,3,4,5\n0,6,7,8\n'
    assert (
        read(text, ignore=["time", "s", "mass"]).names == read(text, ignore=["time, s", "mass, s"]).names == ("time",)
    )


def test_names_that_look_alike_are_noted(read):
    assert "'nap' and 'nap.' look alike" in read("set,y\nnap,1\nnap.,2\n").notes[0]


def test_a_last_column_that_looks_like_an_element_is_noted(read):
    assert "looks like an element" in read("a,b,c\n1,0,1\n0,1,0\n").notes[0]


@given(
    st.lists(st.tuples(st.booleans(), st.booleans(), st.floats(-1e9, 1e9)), max_size=8),
    st.sampled_from([",.", ";,", "\t.", " .", "|."]),
    st.sampled_from([("0", "1"), ("-1", "+1"), ("FALSE", "true")]),
    st.sampled_from(["", "A title\n\n", "Runs, May 2024\n"]),
)
def test_no_row_is_lost_or_changed(read, rows, marks, codes, title):
    rows = [*rows, (True, False, 0.5)]
    lines = [["u", "v", "w"], *([codes[u], codes[v], repr(w).replace(".", marks[1])] for u, v, w in rows)]
    data = read(title + "\n".join(map(marks[0].join, lines)))
    assert content(data) == (("u", "v"), [[u, v] for u, v, _ in rows], [w for *_, w in rows])
