"""Sum up each cluster of rooms, in figures and in words."""

import numpy as np
import pyarrow as pa

from ml.spaces.salience import describe_clusters
from transforms.spaces.feature_columns import feature_columns
from transforms.step import Build
from warehouse.schema import replace_table
from warehouse.sql import lent, sql_file


def run(build: Build) -> None:
    con = build.con
    ids, _, features = feature_columns(con)
    cluster_of = dict(con.execute("SELECT space_id, cluster_id FROM space_clusters").fetchall())
    words = describe_clusters(features, np.array([cluster_of[each] for each in ids]))
    columns = {"cluster_id": np.arange(len(words)) + 1, "description": pa.array(words, pa.string())}
    with lent(con, "cluster_descriptions", pa.table(columns)):
        replace_table(con, "space_cluster_profiles", sql_file(__package__, "cluster_make_up"))
