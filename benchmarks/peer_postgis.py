"""Footprint features in PostGIS, on a server of the benchmark's own, on loopback."""

import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "shared_buffers": "2GB",
    "work_mem": "256MB",
    "fsync": "off",
    "jit": "off",
    "random_page_cost": 1.1,
    "max_parallel_workers_per_gather": os.cpu_count(),
    "min_parallel_table_scan_size": 0,
}
# Not timed: the centroids, both indexes, and rows sorted by place.
LOAD = """
    CREATE EXTENSION postgis;
    CREATE TABLE given (id text, counts boolean, geom geometry);
    \\copy given FROM pstdin CSV
    CREATE TABLE buildings AS SELECT *, ST_Centroid(geom) AS centre FROM given ORDER BY geom;
    CREATE INDEX ON buildings USING gist (geom) WHERE counts;
    CREATE INDEX ON buildings USING spgist (centre) WHERE counts;
    VACUUM ANALYZE buildings
"""
FEATURES = """
    DROP TABLE IF EXISTS features;
    CREATE UNLOGGED TABLE features AS
    SELECT
        id, ST_Area(geom) AS area, ST_Perimeter(geom) AS perimeter,
        ST_NPoints(ST_SimplifyPreserveTopology(geom, 0.1)) - ST_NRings(geom) AS vertex_count,
        near.n - counts::int AS neighbour_count, touching.n - counts::int AS adjacent_count
    FROM buildings AS a,
    LATERAL (SELECT count(*) AS n FROM buildings AS b
        WHERE b.counts AND ST_DWithin(a.centre, b.centre, 100)) AS near,
    LATERAL (SELECT count(*) AS n FROM buildings AS b
        WHERE b.counts AND ST_DWithin(a.geom, b.geom, 0.1)) AS touching
"""


def programs() -> Path | None:
    """The folder of a PostgreSQL that has PostGIS, where Debian puts it."""
    for control in sorted(Path("/usr/share/postgresql").glob("*/extension/postgis.control")):
        return Path("/usr/lib/postgresql", control.parts[-3], "bin")
    return None


@contextmanager
def server(folder: Path) -> Iterator[None]:
    """Start it with the folder's footprints. Jobs find it through the environment."""
    import geopandas as gpd

    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with TemporaryDirectory() as data, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        if user:
            shutil.chown(data, user)

        def control(*words: str) -> None:
            command = [programs() / "pg_ctl", "-s", "-D", f"{data}/data", *words]
            subprocess.run(command, user=user, cwd=data, check=True)

        password = os.urandom(16).hex()
        Path(data, "password").write_text(password)
        control("initdb", "-o", "-U bench -A scram-sha-256 --pwfile=password")
        options = " ".join(f"-c {name}={value}" for name, value in SETTINGS.items())
        control("start", "-l", f"{data}/log", "-o", f"{options} -p {port}")
        try:
            os.environ.update(PGHOST="127.0.0.1", PGPORT=str(port), PGPASSWORD=password)
            rows = gpd.read_parquet(folder / "footprints.parquet")
            rows = rows.assign(counts=rows["units"] != 0, wkb=rows.geometry.to_wkb(hex=True))
            text = rows[["id", "counts", "wkb"]].to_csv(index=False, header=False)
            _psql(*(line.strip() for line in LOAD.strip().splitlines()), given=text)
            yield
        finally:
            control("stop", "-m", "immediate")


def footprint_features(folder: Path) -> None:
    _psql(FEATURES)


def save_answers(folder: Path) -> None:
    import io

    import pandas as pd

    text = io.StringIO(_psql("COPY features TO STDOUT CSV HEADER"))
    pd.read_csv(text, dtype={"id": str}).set_index("id").to_parquet(folder / "peer.parquet")


def _psql(*commands: str, given: str = "") -> str:
    words = ["-qX", "-U", "bench", "-d", "postgres", "-v", "ON_ERROR_STOP=1"]
    words += [word for command in commands for word in ("-c", command)]
    quiet = os.environ | {"PGOPTIONS": "-c client_min_messages=warning"}
    return subprocess.check_output([programs() / "psql", *words], input=given, text=True, env=quiet)
