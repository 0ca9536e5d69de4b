"""Cluster rooms by affinity propagation on their features. Names play no part."""

import numpy as np
import pyarrow as pa

from ml.spaces.affinity import NotConverged, numbered_by_size
from ml.spaces.clusters import cluster_rooms
from transforms.spaces.feature_columns import feature_columns
from transforms.step import Build
from warehouse.errors import CitytwinError
from warehouse.messages import counted
from warehouse.schema import replace_table


def run(build: Build) -> None:
    ids, models, features = feature_columns(build.con)
    paper, each_model = (bool(build.options.get(name)) for name in ("paper", "each_model"))
    starts = np.flatnonzero(models[1:] != models[:-1]) + 1 if each_model else np.empty(0, int)
    exemplars, similarity = np.empty(len(ids), int), np.empty(len(ids))
    for rows in np.split(np.arange(len(ids)), starts):
        build.progress("Clustering rooms", rows[0] / len(ids))
        try:
            found, similarity[rows] = cluster_rooms(
                {name: values[rows] for name, values in features.items()}, paper, build.seed
            )
        except NotConverged:
            raise CitytwinError(
                f"Affinity propagation did not converge on the rooms of "
                f"{models[rows[0]] if each_model else 'all models'}, so no clusters were stored. "
                f"Build {'without' if paper else 'with'} --paper to cluster on other features."
            ) from None
        exemplars[rows] = rows[found]
    clusters = numbered_by_size(exemplars)
    columns = {
        "space_id": ids,
        "cluster_id": clusters,
        "is_exemplar": exemplars == np.arange(len(ids)),
        "exemplar_id": ids[exemplars],
        "similarity": similarity,
    }
    replace_table(build.con, "space_clusters", pa.table(columns))
    build.settings["space_clusters"] = {"paper": paper, "each_model": each_model}
    build.notes.append(
        f"Grouped {counted(len(ids), 'room')} into {counted(int(clusters.max()), 'cluster')}."
    )
