"""The installed command."""

import json
import subprocess
import sys

import pytest

from tests.files import run, write_footprints, write_text


def test_three_commands_lead_from_files_to_a_flag(tmp_path):
    write_footprints(tmp_path / "a.gpkg", 2, id=["007", "008"], h=[8.0, 5.0])
    write_text(tmp_path / "r.csv", "id;n\n7;3\n8;20\n")
    assert (
        "height=h"
        in run("load", "t.duckdb", "buildings", "*.gpkg", "--map", "height=h", cwd=tmp_path).stdout
    )
    run("load", "t.duckdb", "records", "r.csv", "--map", "floors=n", cwd=tmp_path)
    assert "For this step, load points" in run("build", "t.duckdb", cwd=tmp_path).stdout
    flags = run("sql", "t.duckdb", "FROM record_flags", "--format", "json", cwd=tmp_path).stdout
    [flag] = json.loads(flags)
    assert (flag["building_id"], flag["kind"], flag["geom"][:7]) == ("008", "impossible", "POLYGON")


def test_a_table_shows_markup_and_control_characters_as_text(town):
    output = run(
        "sql", town.path, "SELECT '[red]a[/red]' || chr(27) AS a, NULL AS a, 0.1 + 0.2::DOUBLE"
    ).stdout
    assert output.splitlines()[2].split() == [
        "[red]a[/red]\N{REPLACEMENT CHARACTER}",
        "NULL",
        "0.3",
    ]


def test_a_long_table_says_that_it_is_cut_and_csv_is_whole(town):
    assert "The first 200 rows" in run("sql", town.path, "FROM range(999)").stdout
    assert len(run("sql", town.path, "FROM range(999)", "--format", "csv").stdout.split()) == 1000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["load", "buildings", "nowhere.gpkg"], "nowhere.gpkg does not exist"),
        (["load", "houses", "a"], "Choose from: buildings"),
        (["load", "records", "a", "--map", "floors"], "--map floors=storeys"),
        (["load", "points", "a", "--date", "1/2/21"], "2021-03-01"),
        (["build", "roofs"], "Choose from: floors"),
        (["sql", "SELEC 1"], "syntax error"),
        (["export", "nothing", "a.csv"], "nothing does not exist"),
    ],
)
def test_a_mistake_gets_a_message_and_no_traceback(town, tmp_path, arguments, message):
    result = run(arguments[0], town.path, *arguments[1:], cwd=tmp_path)
    assert result.returncode == 1
    assert message in result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize("arguments", [["status"], ["sql", "FROM buildings"]])
def test_light_commands_import_no_heavy_library(town, arguments):
    code = (
        "import sys; from citytwin.cli import app; app(standalone_mode=False)\n"
        "print({'ibis', 'lightgbm', 'numba', 'pandas', 'pyogrio', 'sklearn'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, arguments[0], town.path, *arguments[1:]]
    assert subprocess.check_output(command, text=True).endswith("set()\n")
