"""Whenever a load or a build is cut short, the warehouse has all of the old or all of the new."""

import multiprocessing
import os
import random
import resource
import shutil
import signal
import sys
import time

import pytest

import citytwin
from citytwin.cli import main
from tests.files import box, scene, write_footprints, write_scan, write_text
from warehouse.connection import connect_read_only
from warehouse.schema import existing_tables

# Forked from a server that has the libraries, so that the moments fall in work and not in imports.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    [
        __name__,
        "warehouse.loading.load",
        "warehouse.loading.scans",
        "warehouse.loading.building_rows",
        "transforms.buildings.building_features",
        "transforms.buildings.floor_context",
        "transforms.buildings.floor_predictions",
    ]
)
COMMANDS = {
    "points": ["load", "t.duckdb", "points", "scan.las"],
    "records": ["load", "t.duckdb", "records", "next.csv", "--replace"],
    "build": ["build", "t.duckdb", "floors"],
}
MANY_ROWS = "SELECT sin(range) AS x, cos(range) AS y, range AS z FROM range(9_000)"


def command_line(folder, arguments, started, room):
    os.chdir(folder)
    sys.argv[1:], sys.stdout = arguments, open(os.devnull, "w")  # noqa: PTH123, SIM115
    os.dup2(os.open("errors.txt", os.O_WRONLY | os.O_CREAT), 2)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if room:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    started.set()
    main()


def start(template, folder, command, room=None):
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(template, folder)
    started = PROCESSES.Event()
    process = PROCESSES.Process(target=command_line, args=(folder, command, started, room))
    process.start()
    assert started.wait(120)
    return process


def contents(folder):
    """A digest of each table. Of the two that hold times, only the number of rows."""
    path = folder / "t.duckdb"
    assert citytwin.open(path).status().reviews == 1
    with connect_read_only(path) as con:
        digests = (
            f"SELECT '{name}', count(*), sum(hash(t)) * {int(name not in ('runs', 'sources'))} "
            f"FROM {name} AS t"
            for name in existing_tables(con)
        )
        return set(con.execute(" UNION ALL ".join(digests)).fetchall())


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """Built, with a decision that is still in the inbox, and with a register that is not built."""
    folder = tmp_path_factory.mktemp("template")
    twin = citytwin.open(folder / "t.duckdb")
    twin.load("buildings", write_footprints(folder / "a.gpkg", 2, height=[6, 9], floors=[20, 3]))
    twin.build()
    [flag] = twin.sql("FROM record_flags JOIN floor_predictions USING (building_id)").to_dict(
        "records"
    )
    twin.load("records", write_text(folder / "now.csv", "id,floors\nb1,30\n"))
    twin.review(flag["flag_id"], "visit", seen=flag)
    write_text(folder / "next.csv", "id,floors\nb0,2\n")
    write_scan(folder / "scan.las", *scene({box(): 8}, reach=(-60, 90)))
    return folder


@pytest.mark.parametrize(("name", "kills"), [("points", 17), ("records", 17), ("build", 16)])
def test_a_kill_or_ctrl_c_at_any_moment_leaves_the_old_or_the_new(template, tmp_path, name, kills):
    folder, chance = tmp_path / "work", random.Random(name)
    process, began = start(template, folder, COMMANDS[name]), time.monotonic()
    process.join()
    seconds, old, new = time.monotonic() - began, contents(template), contents(folder)
    assert process.exitcode == 0 and old != new
    exit_codes = []
    for how in [signal.SIGKILL] * kills + [signal.SIGINT] * 2:
        process = start(template, folder, COMMANDS[name])
        process.join(seconds * chance.random() ** 0.7)  # more of them near the commit
        if process.is_alive():
            os.kill(process.pid, how)
        process.join()
        exit_codes.append(process.exitcode)
        assert contents(folder) in (old, new)
    assert -signal.SIGKILL in exit_codes
    citytwin.open(folder / "t.duckdb").load("records", folder / "next.csv")


def test_a_full_disk_is_named_and_leaves_the_old(template, tmp_path):
    folder, room = tmp_path / "work", (template / "t.duckdb").stat().st_size
    start(template, folder, COMMANDS["points"], room).join()
    errors = (folder / "errors.txt").read_text()
    assert "Free some disk space" in errors and "Traceback" not in errors
    assert contents(folder) == contents(template)


@pytest.mark.parametrize(
    "command",
    [
        ["load", "new.duckdb", "records", "next.csv"],
        *(["export", "t.duckdb", MANY_ROWS, f"new.{kind}"] for kind in ("csv", "laz", "xlsx")),
    ],
)
def test_a_full_disk_leaves_no_half_file(template, tmp_path, command):
    folder = tmp_path / "work"
    start(template, folder, command, room=5_000).join()
    errors = (folder / "errors.txt").read_text()
    assert command[1 if command[0] == "load" else -1] in errors
    assert "has room" in errors and "Traceback" not in errors
    assert not [*folder.glob("new.*"), *folder.glob(".citytwin*")]
