"""Every example in the manual runs, in the order of its page."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from learnopt.analysis.config.settings import STUDIES
from learnopt.conf.schema import KEYS, LAYOUT_KEYS
from learnopt.simulate.designs.registry import DESIGNS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RECIPES = "architecture.md"  # its examples change the source, so test_recipes.py follows them in a copy
QUICK = "designs.md", "hydra.md", "solve.md"  # the examples of the other pages take many seconds


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=() if page.name in QUICK else pytest.mark.slow)
        for page in PAGES
        if blocks(page) and page.name != RECIPES
    ],
)
def test_the_examples_run(page, cli, tmp_path):
    """A `text` block right after a command is a part of what it prints."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    printed = None
    for language, text in blocks(page):
        if language == "text" and printed is not None:
            assert " ".join(text.split()) in " ".join(printed.split())
        printed = None
        if language == "yaml":
            path = Path(re.search(r"(?m)^# (\S+)$", text)[1])
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        elif language == "python":
            exec(text, {})
        elif not language:
            for line in text.splitlines():
                code, printed, errors = cli(line.removeprefix("learnopt ") + " jobs=1")
                assert code == 0, (line, errors)


@pytest.mark.slow
def test_the_batch_script_leaves_the_merge_nothing_to_compute(tmp_path):
    *_, (_, shard), (_, merge) = blocks(ROOT / "docs" / "clusters.md")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    # With `sbatch --array=2`, which repeats one shard, SLURM counts one task.
    slurm = os.environ | {"PATH": path, "SLURM_ARRAY_TASK_COUNT": "1", "SLURM_CPUS_PER_TASK": "1"}
    for task, script in ("1", shard), ("2", shard), ("", merge):
        command = ["sh", "-ec", script.replace("1e6", "1e4").replace("/8", "/2")]
        subprocess.run(command, cwd=tmp_path, env=slurm | {"SLURM_ARRAY_TASK_ID": task}, check=True)
    sharded, merged = ({part.name for part in (tmp_path / name).rglob("*.parquet")} for name in ("shards", "merged"))
    assert sharded == merged
    assert (tmp_path / "merged" / "tables" / "rank.csv").is_file()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", re.sub(r"(?s)```.*?```", "", page.read_text())):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_page_of_keys_has_the_words_of_the_schema():
    def unmarked(rows):
        return sorted((key, re.sub("[`']", "", meaning)) for key, meaning in rows)

    listed = re.findall(r"(?m)^\| `(.*?)` \| (.*?) \|", (ROOT / "docs" / "keys.md").read_text())
    described = {name: key.meaning for name, key in KEYS.items()} | LAYOUT_KEYS
    assert unmarked(listed) == unmarked(described.items())


def test_the_manual_lists_every_study_and_design():
    studies, designs = ((ROOT / "docs" / name).read_text() for name in ("studies.md", "designs.md"))
    assert [name for name in STUDIES if f"| [`{name}`]" not in studies] == []
    assert [name for name in DESIGNS if f"| `{name}` |" not in designs] == []
