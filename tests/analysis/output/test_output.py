import csv
import io
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest
from matplotlib.figure import Figure

from learnopt.analysis import run
from learnopt.analysis.output.result import make_table
from learnopt.analysis.output.tables import as_csv, as_latex, readable

NAMES = [
    "p_hat",
    "95%",
    "$x",
    "$a$",
    "<b>",
    "=1+1",
    "a&b#c{d}~^\\",
    "[1]",
    "*",
    "-3",
    "@x",
    "Zoé",
    "α ≥ 日本 Ж ą",
    "a--b",
]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@pytest.fixture(scope="module")
def claims(tmp_path_factory):
    """A run whose claims have awkward names and texts."""
    folder = tmp_path_factory.mktemp("claims")
    entry = "'{0}':\n  says: '{0} <script>document.title = 1</script>'\n"
    entry += "  over: {{n: 3, N: [3, 30]}}\n  check: P(full_rank) >= 0.5\n"
    (folder / "claims.yaml").write_text("".join(map(entry.format, NAMES[:6])))
    run("claims", file=folder / "claims.yaml", out=folder, trials=100, jobs=1)
    return folder


def test_csv_keeps_text_from_running_and_counts_as_integers():
    table = make_table([{"name": name, "count": place or None, "x": -0.5} for place, name in enumerate(NAMES)])
    _, *rows = csv.reader(io.StringIO(as_csv(table)))
    assert [row[0] for row in rows] == [f"'{name}" if name[0] in "=-@" else name for name in NAMES]
    assert [row[1:] for row in rows[:2]] == [["", "-0.5"], ["1", "-0.5"]]


def test_small_numbers_and_those_near_one_keep_their_digits():
    assert [readable(x) for x in (3e-8, 1 - 3e-8, 0.28878, 12345.6)] == ["3e-08", "0.99999997", "0.2888", "12346"]
    assert r"$3 \times 10^{-8}$" in as_latex(pd.DataFrame({"x": [3e-8]}))
    assert "$-9623.331$" in as_latex(pd.DataFrame({"log10_failure": [-9623.3312]}))


@needs("pdflatex")
def test_latex_compiles(claims, tmp_path):
    awkward = make_table(
        {"a_name": name, "x": [3e-8, float("-inf"), None][place % 3]} for place, name in enumerate(NAMES)
    )
    tables = [as_latex(awkward), *(path.read_text() for path in claims.glob("tables/*.tex"))]
    body = "\n\n".join(tables)
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    done = subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-600:]
    assert all(text in tables[0] for text in (r"p\_hat", r"95\%", r"\$x", "=1+1"))


@needs("chromium")
def test_the_report_works_alone_in_a_browser(claims, tmp_path):
    page = (claims / "report.html").read_text()
    assert not re.search(r"""(src|href)="(?!data:)|url\(|@import""", page)
    loaded = "[...document.images].filter(image => image.naturalWidth).length"
    probe = f"<script>onload = () => document.title += ' ' + {loaded}</script>"
    (tmp_path / "report.html").write_text(page + probe)
    flags = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
    as_root = ["--no-sandbox"] * (os.geteuid() == 0)
    command = ["chromium", *flags.split(), *as_root, f"--user-data-dir={tmp_path}/profile", "--dump-dom"]
    dom = subprocess.run(
        [*command, (tmp_path / "report.html").as_uri()], capture_output=True, text=True, timeout=120
    ).stdout
    assert "<title>learnopt: claims 6</title>" in dom
    assert "<td>&lt;b&gt;</td>" in dom
    assert re.findall("<h2>(.*)</h2>", dom) == ["Verdicts", "Notes", "Figures", "Tables", "Command"]


@pytest.mark.usefixtures("undrawn")
def test_a_zero_count_on_a_log_axis_is_an_upper_limit(tmp_path):
    result = run("rank", n=4, N=[4, 60], field="F2", trials=10, out=tmp_path)
    figure = Figure()
    next(plot for plot in result.plots if plot.name == "failure").draw(figure)
    [limit] = [line for line in figure.axes[0].lines if line.get_marker() == "v" and len(line.get_xdata())]
    assert figure.axes[0].get_yscale() == "log"
    assert limit.get_xydata().tolist() == [[60, pytest.approx(0.3085, abs=1e-4)]]
