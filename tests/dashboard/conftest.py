"""`serve(warehouse)` starts a dashboard, and `visit(server, "floors")` opens it in Chromium."""

import shutil

import pytest

import citytwin
from tests.dashboard.driving import Server, Visit, launch_browser
from tests.dashboard.street import build_street


@pytest.fixture(scope="session")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    with launch_browser() as browser:
        yield browser


@pytest.fixture
def serve():
    servers = []

    def start(path, *options, **settings):
        servers.append(Server(path, *options, **settings))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


@pytest.fixture(scope="session")
def demo_server(demo_folder, tmp_path_factory):
    """One server on a copy of the demo, for tests that change nothing."""
    server = Server(shutil.copy(demo_folder / "town.duckdb", tmp_path_factory.mktemp("served")))
    yield server
    server.kill()


@pytest.fixture
def visit(browser):
    """Gives a Visit. The test fails if its page showed an error or asked another host."""
    visits = []

    def start(server, path=""):
        visits.append(Visit(browser, server))
        visits[-1].open(path)
        return visits[-1]

    yield start
    for done in visits:
        done.page.context.close()
    assert [problem for done in visits for problem in done.errors + done.foreign] == []


@pytest.fixture(scope="session")
def street_file(tmp_path_factory):
    return build_street(tmp_path_factory.mktemp("street")).path


@pytest.fixture
def street(street_file, tmp_path):
    """A copy of the street, free to change."""
    return citytwin.open(shutil.copy(street_file, tmp_path))
