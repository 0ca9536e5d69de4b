"""The manual says what the product does."""

import re
import shutil
from pathlib import Path

import pytest

from citytwin.reference import PAGES

DOCS = Path(__file__).parents[2] / "docs"


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / "queries.md").read_text(), re.DOTALL)


@pytest.mark.parametrize("name", PAGES)
def test_a_generated_page_is_current(name):
    assert (DOCS / name).read_text(encoding="utf-8") == PAGES[name](), "run: make docs"


@pytest.mark.parametrize("query", examples("sql"))
def test_each_sql_example_gives_rows(town, query):
    assert len(town.sql(query))


def test_the_python_example_runs(demo_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(demo_folder, tmp_path / "demo").parent)
    [code] = examples("python")
    exec(code, {})
    assert (tmp_path / "flags.gpkg").exists()
