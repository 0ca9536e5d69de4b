import io
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb
import openpyxl
import pandas as pd
import psutil
import pyogrio
import pytest
import shapely

import citytwin
from citytwin import CitytwinError
from citytwin.browse import console_views
from citytwin.browse.console import LIMITS, Limits, as_file, run_query
from citytwin.browse.console_worker import guarded, select, within
from tests.files import box, write_footprints

ENDLESS = "SELECT sum(hash(range)) FROM range(1_000_000_000_000)"
PATIENT = Limits(seconds=300)


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("console")
    (folder / "b.csv").write_text("id,name\n1,private\n")
    footprints = write_footprints(folder / "b.gpkg", [box(depth=6)], id=["007"])
    citytwin.open(folder / "test.duckdb").load("buildings", footprints, crs="local")
    return folder


@pytest.fixture(scope="module")
def con(loaded):
    with guarded(loaded / "test.duckdb", "", LIMITS) as con:
        yield con


@pytest.fixture
def path(loaded, tmp_path):
    """Where the fixture `twin` looks."""
    return shutil.copytree(loaded, tmp_path, dirs_exist_ok=True) / "test.duckdb"


def wait_for_worker(parent):
    """Until it has the warehouse open."""
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        for child in parent.children():
            if "console_worker" in " ".join(child.cmdline()) and any(
                file.path.endswith(".duckdb") for file in child.open_files()
            ):
                return child
        time.sleep(0.05)
    raise TimeoutError


@pytest.mark.parametrize(
    "query",
    [
        "",
        "SELECT 1; SELECT 2",
        "SELECT 1 /* ; */; SET enable_external_access = true",
        "CREATE TEMP TABLE t AS SELECT 1",
        "DELETE FROM buildings",
        "COPY (SELECT 1) TO '{folder}/out.csv'",
        "EXPLAIN ANALYZE COPY (SELECT 1) TO '{folder}/out.csv'",
        "ATTACH '{folder}/out.duckdb'",
        "LOAD spatial",
        "PRAGMA threads = 1",
    ],
)
def test_only_one_select_runs(con, loaded, query):
    with pytest.raises(CitytwinError, match="one SELECT at a time"):
        select(con, query.format(folder=loaded), LIMITS)
    assert not list(loaded.glob("out.*"))


@pytest.mark.parametrize(
    "query",
    [
        "FROM read_text('{folder}/b.csv')",
        "FROM read_blob('{folder}/test.duckdb')",
        "FROM '{folder}/b.csv'",
        "FROM glob('{folder}/*')",
        "FROM ST_Read('{folder}/b.csv')",
        "FROM ST_Read('CSV:{folder}/b.csv')",
        "FROM ST_Read('/vsisubfile/0_99,{folder}/b.csv')",
        "FROM ST_Read_Meta('{folder}/b.csv')",
        "FROM query('FROM read_text(''{folder}/b.csv'')')",
        "PRAGMA import_database('{folder}')",
        "FROM enable_logging(storage = 'file', storage_path = '{folder}/out.csv')",
        "FROM enable_profiling(save_location = '{folder}/out.json', format = 'json')",
        "SELECT getenv('PATH')",
        "DESCRIBE SELECT (SELECT 1 FROM system.main.ST_READ('{folder}/b.csv'))",
        "SELECT ST_Transform(geom, 'EPSG:28992', '+init={folder}/b.csv:1') FROM buildings",
    ],
)
def test_no_file_is_read_or_written(con, loaded, query):
    with pytest.raises((CitytwinError, duckdb.Error), match=r"reach files|getenv|by their codes"):
        select(con, query.format(folder=loaded), LIMITS)
    assert not list(loaded.glob("out.*"))


@pytest.mark.parametrize("reader", ["read_csv('{}')", "ST_Read('{}')", "ST_Read('/vsicurl/{}')"])
def test_no_server_is_called(con, reader):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.csv"
        with pytest.raises(CitytwinError, match="cannot reach files or the network"):
            select(con, f"FROM {reader.format(url)}", LIMITS)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    "query",
    [
        "DESCRIBE buildings",
        "SUMMARIZE sources",
        "SHOW TABLES",
        "PIVOT sources ON kind IN ('buildings') USING count(*)",
        "SELECT ST_Transform(geom, 'EPSG:28992', 'EPSG:4326', always_xy := true) FROM buildings",
    ],
)
def test_other_ways_to_ask_are_allowed(con, query):
    assert len(select(con, query, LIMITS))


def test_the_guards_stay_out_of_other_connections(twin, path):
    with twin.relation("SELECT 1"):
        rows = run_query(path, "SELECT current_setting('lock_configuration') AS v;", PATIENT).rows
        assert rows.to_pylist() == [{"v": True}]
        assert len(twin.sql(f"FROM read_text('{path.parent}/b.csv')")) == 1


def test_rows_are_cut_at_the_limit(path):
    result = run_query(path, "FROM range(1_000_000_000_000)", Limits(seconds=300, rows=3))
    assert (result.rows["range"].to_pylist(), result.cut) == ([0, 1, 2], "3 rows")


def test_a_large_result_is_cut_or_refused(con):
    limits = Limits(seconds=300, result_mb=1)
    rows, cut = within(select(con, "SELECT repeat('x', 300_000) FROM range(10)", limits), limits)
    assert (len(rows), cut) == (3, "1 MB")
    with pytest.raises(CitytwinError, match="first row alone is over 1 MB"):
        within(select(con, "SELECT repeat('x', 2_000_000)", limits), limits)


def test_a_long_query_is_stopped(path):
    with pytest.raises(CitytwinError, match="stopped after 1 s"):
        run_query(path, ENDLESS, Limits(seconds=1))


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(DISTINCT range) FROM range(1_000_000_000)",  # it could spill to disk
        "SELECT repeat('x', 500_000) || range FROM range(2_000)",  # DuckDB does not count this
    ],
)
def test_a_hungry_query_is_stopped(path, query):
    with pytest.raises(CitytwinError, match="over 400 MB of memory"):
        run_query(path, query, Limits(seconds=300, memory_mb=400))
    assert not list(path.parent.glob("*.tmp"))


def test_a_running_query_gives_way_to_a_load(twin, path):
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run_query, path, ENDLESS, PATIENT)
        wait_for_worker(psutil.Process())
        twin.load("buildings", path.with_name("b.gpkg"), crs="local", replace=True)
        with pytest.raises(CitytwinError, match="stopped to let a load or a build write"):
            running.result()


def test_a_query_ends_with_a_killed_dashboard(path):
    code = (
        "import sys, pathlib; from citytwin.browse.console import *;"
        "run_query(pathlib.Path(sys.argv[1]), sys.argv[2], Limits(seconds=300))"
    )
    with subprocess.Popen([sys.executable, "-c", code, path, ENDLESS]) as dashboard:
        wait_for_worker(psutil.Process(dashboard.pid))
        dashboard.kill()
    citytwin.open(path).load("buildings", path.with_name("b.gpkg"), crs="local", replace=True)
    assert len(citytwin.open(path).sql("FROM buildings")) == 1


def test_a_result_is_shown_mapped_and_saved_with_formulas_as_text(path):
    query = "SELECT building_id, '=1+1' AS note, [1, 2] AS list, geom FROM buildings -- all"
    result = run_query(path, query, PATIENT)
    shown = console_views.as_table(result).to_pylist()[0]
    assert shown["list"] == "[1, 2]" and "POLYGON (" in shown["geom"]
    shapes, count = console_views.shapes(result)
    assert (count, shapes[0].area) == (1, 60)
    assert as_file(path, result, "csv").splitlines()[1].startswith(b"007,'=1+1,")
    cell = openpyxl.load_workbook(io.BytesIO(as_file(path, result, "xlsx"))).active["B2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    path.with_name("saved.gpkg").write_bytes(as_file(path, result, "gpkg"))
    wkb = pyogrio.read_arrow(path.with_name("saved.gpkg"))[1]["geom"]
    assert shapely.from_wkb(wkb[0].as_py()).area == 60


def test_the_map_leaves_room_around_one_shape_and_dots_a_speck():
    square = shapely.box(0, 0, 10, 10)
    assert console_views.framed(pd.Series([square]))[0] == [-5, -5, 15, 15]
    _, drawn = console_views.framed(pd.Series([square, shapely.box(0, 0, 5000, 5000)]))
    assert [shape.geom_type for shape in drawn] == ["GeometryCollection", "Polygon"]


def test_every_type_can_be_shown(path):
    result = run_query(path, "SELECT *, 1 AS twice, 2 AS twice FROM test_all_types()", PATIENT)
    assert len(console_views.as_table(result)) == 3


def test_every_example_runs_on_the_demo(town):
    with guarded(town.path, "predict_floors", LIMITS) as con:
        for table, query in console_views.EXAMPLES.values():
            assert len(select(con, query, LIMITS)) or "reviews" in query, table


def test_our_functions_work_under_the_guards(town):
    query = """
        SELECT predict_floors(min(building_id)) = arg_min(floors, building_id) AS same,
            round(dissimilarity(cloud, cloud), 3) AS apart,
            len(list_distinct(affinity_propagation([[0], [1], [2], [50], [51], [52]]))) AS clusters,
            (SELECT min(group_id) FROM object_groups_at(0.05)) AS first
        FROM floor_predictions, (SELECT list([x, y, z]) AS cloud FROM object_points
            WHERE object_id = 1) GROUP BY cloud
    """
    (row,) = run_query(town.path, query, PATIENT).rows.to_pylist()
    assert row == {"same": True, "apart": 0, "clusters": 2, "first": 1}
