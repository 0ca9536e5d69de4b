"""The manual says what the product does."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from citytwin.cli import app
from citytwin.reference import PAGES
from tests.files import box, rows, scene, write_footprints, write_scan

ROOT = Path(__file__).parents[2]
README, DOCS = ROOT / "README.md", ROOT / "docs"
WRITTEN = [README, *(page for page in sorted(DOCS.glob("*.md")) if page.name not in PAGES)]


def blocks(page, language):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [text for kind, text in fenced if kind == language]


def commands(page):
    lines = "".join(blocks(page, "sh") + blocks(page, "")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("citytwin ")]


def run_commands(page):
    outputs = []
    for words in commands(page):
        if words[0] != "dashboard":  # it runs until it is stopped: see tests/dashboard
            result = CliRunner().invoke(app, words, catch_exceptions=False)
            assert result.exit_code == 0, result.output
            outputs.append(result.output)
    return "".join(outputs)


@pytest.fixture
def beside_demo(demo_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(demo_folder, tmp_path / "demo").parent)


@pytest.mark.parametrize("name", PAGES)
def test_a_generated_page_is_current(name):
    assert (DOCS / name).read_text(encoding="utf-8") == PAGES[name](), "run: make docs"


@pytest.mark.parametrize("page", WRITTEN, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_have_only_real_options(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
    for name, *words in commands(page):
        command = typer.main.get_group(app).commands[name]
        known = {option for parameter in command.params for option in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= known


@pytest.mark.parametrize("name", ["cookbook.md", "queries.md", "applications.md"])
def test_each_sql_example_gives_rows(town, name):
    queries = blocks(DOCS / name, "sql")
    assert queries and [query for query in queries if not rows(town, query)] == []


@pytest.mark.parametrize(
    ("name", "output"), [("queries.md", "flags.gpkg"), ("cookbook.md", "floor_area.xlsx")]
)
def test_the_python_example_runs(beside_demo, name, output):
    [code] = blocks(DOCS / name, "python")
    exec(code, {})
    assert Path(output).exists()


def test_the_tutorial_leads_to_a_correction(beside_demo, monkeypatch):
    monkeypatch.chdir("demo")
    assert "'3-4'" in run_commands(DOCS / "tutorial.md")
    assert pd.read_excel("corrections.xlsx", engine="calamine")["corrected_floors"].tolist() == [2]


def test_the_readmes_commands_lead_to_a_flag(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_footprints(Path("footprints.gpkg"), 1, floors=[20])
    Path("tiles").mkdir()
    write_scan(Path("tiles/a.laz"), *scene({box(): 8}), crs=None)
    pd.DataFrame({"id": ["b0"], "Storeys": [20]}).to_excel("register.xlsx", index=False)
    assert "record_flags: 1 row" in run_commands(README)
