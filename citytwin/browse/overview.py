"""The figures of the first page."""

from dataclasses import dataclass

import pandas as pd

from citytwin.browse.state import filled_tables, reading
from citytwin.status import Status, read_status
from citytwin.steps import WRITER
from citytwin.twin import Twin
from warehouse.sql import scalar

COUNTED = {
    "buildings": "Buildings",
    "points": "LiDAR points",
    "objects": "Street objects",
    "spaces": "Rooms",
}
FOUND = {  # more for the headline, where there are no floors to fill it
    "object_groups": ("Groups of objects", "count(DISTINCT group_id)"),
    "object_matches": ("Matched to a CAD model", "count_if(matched)"),
    "space_cluster_profiles": ("Clusters of rooms", "count(*)"),
}
KINDS = {
    "buildings": "Footprints",
    "records": "Register",
    "units": "Cadastral units",
    "census": "Neighbourhoods",
    "points": "LiDAR points",
    "cad": "CAD models",
    "ifc": "Rooms from IFC",
    "functions": "Room functions",
    "model": "Floor model",
    "flood": "Flood depths",
}
PARTS = {"floors": "Floors and flags", "objects": "Street objects", "spaces": "Rooms"}
STATES = ("up to date", "stale", "not built")  # the worst last
TALLEST_BAR = 12  # floors: this bar also holds all that are taller


@dataclass(frozen=True, eq=False)
class Summary:
    status: Status
    counts: dict[str, int]  # for the headline, by label
    floors: pd.DataFrame  # floors, buildings
    records: int  # that have a prediction
    agreeing: int
    flagged_rooms: int
    rejects: pd.DataFrame  # the commonest causes in each file

    @property
    def loaded(self) -> pd.DataFrame:
        rows = [(KINDS.get(kind, kind), *counts) for kind, counts in self.status.loaded.items()]
        return pd.DataFrame(rows, columns=["Data", "Files", "Rows"])

    @property
    def built(self) -> pd.DataFrame:
        states = dict.fromkeys(self.status.built, "up to date")
        states |= dict.fromkeys(self.status.stale_tables, "stale")
        states |= dict.fromkeys(self.status.unbuilt_tables, "not built")
        rows = [(table, state, self.status.built.get(table, 0)) for table, state in states.items()]
        return pd.DataFrame(rows, columns=["Table", "State", "Rows"])

    @property
    def parts(self) -> pd.DataFrame:
        """Each target of `build`, in the state of its worst table."""
        built = self.built
        states = built["State"].groupby([WRITER[table].target for table in built["Table"]])
        rows = [(PARTS.get(target, target), max(each, key=STATES.index)) for target, each in states]
        return pd.DataFrame(rows, columns=["Results", "State"])


def read_summary(twin: Twin) -> Summary:
    filled = filled_tables(twin)
    floors, records, agreeing, flagged_rooms = pd.DataFrame(), 0, 0, 0
    with reading(twin) as con:
        status = read_status(con, twin.path)
        counts = {
            label: scalar(con, f"SELECT count(*) FROM {table}")
            for table, label in COUNTED.items()
            if table in filled
        }
        if "space_flags" in filled:
            flagged_rooms = scalar(con, "SELECT count(DISTINCT space_id) FROM space_flags")
        if "floor_predictions" in filled:
            floors = con.sql(f"""
                SELECT least(floors, {TALLEST_BAR}) AS floors, count(*) AS buildings
                FROM floor_predictions WHERE floors IS NOT NULL GROUP BY 1 ORDER BY 1
            """).df()
            [(records, agreeing)] = con.sql("""
                SELECT count(floors = recorded_floors), count(*) FILTER (floors = recorded_floors)
                FROM floor_predictions
            """).fetchall()
        else:
            for table, (label, count) in FOUND.items():
                if table in filled:
                    counts[label] = scalar(con, f"SELECT {count} FROM {table}")
            if flagged_rooms:
                counts["Flagged rooms"] = flagged_rooms
        rejects = con.sql("""
            SELECT parse_filename(path) AS "File", min(reason) AS "For example", count(*) AS "Rows"
            FROM rejects JOIN sources USING (source_id)
            GROUP BY path, cause ORDER BY 3 DESC, 1, 2 LIMIT 8
        """).df()
    return Summary(status, counts, floors, records, agreeing, flagged_rooms, rejects)
