import fcntl
import gc
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

import citytwin
from citytwin.demo import run_demo

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


def pytest_collection_modifyitems(items):
    """One worker builds the demo and compiles the kernels. The other starts where neither is
    needed."""
    need_demo = {item.path for item in items if "demo_folder" in item.fixturenames}

    def turn(item):
        is_light = item.path.parent.name == "warehouse" and item.path not in need_demo
        return "browser" not in item.fixturenames, not is_light

    items.sort(key=turn)
    gc.freeze()  # else every collection goes through all the libraries again
    gc.set_threshold(20_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"skipped: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def samples():
    folder = os.environ.get("CITYTWIN_SAMPLES")
    if not folder or not Path(folder).is_dir():
        pytest.skip("CITYTWIN_SAMPLES names no folder")
    return Path(folder)


@pytest.fixture
def twin(tmp_path):
    with citytwin.open(tmp_path / "test.duckdb") as twin:
        yield twin


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    """Built once, by whichever worker needs it first."""
    shared = tmp_path_factory.getbasetemp()
    shared = shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared
    with (shared / "demo.state").open("a") as state:
        fcntl.flock(state, fcntl.LOCK_EX)
        if not os.fstat(state.fileno()).st_size:
            run_demo(shared / "demo", say=lambda line: None)
            state.write("built")
    return shared / "demo"


@pytest.fixture
def town(demo_folder, tmp_path):
    """A copy of the built demo, free to change."""
    with citytwin.open(shutil.copy(demo_folder / "town.duckdb", tmp_path)) as twin:
        yield twin
