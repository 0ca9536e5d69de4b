import shutil

import pytest

import citytwin
from tests.dashboard.driving import launch_browser
from tests.dashboard.street import build_street


@pytest.fixture(scope="session")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    with launch_browser() as browser:
        yield browser


@pytest.fixture(scope="session")
def street_file(tmp_path_factory):
    return build_street(tmp_path_factory.mktemp("street")).path


@pytest.fixture
def street(street_file, tmp_path):
    """A copy of the street, free to change."""
    return citytwin.open(shutil.copy(street_file, tmp_path))
