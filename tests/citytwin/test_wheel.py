"""What `pip install` gives is whole, and works away from the source."""

import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

from tests.files import write_footprints

ROOT = Path(__file__).parents[2]
PACKAGES = ("citytwin", "dashboard", "ml", "transforms", "warehouse")
USE = """
import citytwin, dashboard.views.floors
twin = citytwin.open("t.duckdb")
twin.load("buildings", "a.parquet")
twin.build()
print(citytwin.__file__, twin.sql("SELECT floors FROM floor_predictions").squeeze())
"""


def test_the_wheel_holds_every_file_and_builds_a_twin_elsewhere(tmp_path):
    source, installed = tmp_path / "source", tmp_path / "installed"
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    files = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "build", "-wn", source], check=True, capture_output=True)
    with zipfile.ZipFile(next((source / "dist").glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == files
        wheel.extractall(installed)

    write_footprints(tmp_path / "a.parquet", 1, height=[8.0])
    # -S keeps the editable install out.
    paths = {"PYTHONPATH": f"{installed}:{sysconfig.get_path('purelib')}", "HOME": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-S", "-c", USE], cwd=tmp_path, env=paths)
    assert output.decode().split() == [str(installed / "citytwin/__init__.py"), "3"]
