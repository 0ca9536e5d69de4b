"""How well clusters of rooms follow their functions, and what 50,000 rooms cost.

python -m benchmarks.clusters
"""

import csv
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.metrics import normalized_mutual_info_score as nmi

import citytwin
from benchmarks.inputs import needed_samples
from benchmarks.timing import measure
from ml.spaces.affinity import find_exemplars
from ml.spaces.clusters import CANDIDATES, few_exemplars, room_preference
from ml.spaces.scaling import WEIGHTS, room_points
from transforms.spaces import space_clusters, space_features
from transforms.spaces.feature_columns import feature_columns
from transforms.step import SEED, start_build
from warehouse.connection import transaction
from warehouse.messages import no_progress
from warehouse.sql import scalar

MODELS = ("kit_institute", "office_a", "digitalhub")
MANY, FEW = 50_000, 3_000
Functions = dict[str, str]  # by space_id

# Synthetic: each copy of a model is up to 15% larger or smaller, and each room 10% on top of that.
COPIES = """
    CREATE TEMP TABLE copies AS SELECT range || '/' AS copy FROM range({count});
    CREATE TEMP MACRO vary(seed, most) AS 1 + most * (hash(seed) % 2001 / 1000 - 1);
    CREATE OR REPLACE TABLE spaces AS
    SELECT * EXCLUDE (copy, scale) REPLACE (
        copy || space_id AS space_id, copy || model AS model, area * scale ^ 2 AS area,
        perimeter * scale * (vary(space_id || copy, 0.03) + 0.03) AS perimeter
    )
    FROM (
        SELECT *, vary(copy || model, 0.15) * vary(copy || space_id, 0.1) AS scale
        FROM spaces, copies
    );
    CREATE OR REPLACE TABLE space_edges AS
    SELECT * EXCLUDE (copy) REPLACE (copy || space_a AS space_a, copy || space_b AS space_b)
    FROM space_edges, copies;
    CREATE OR REPLACE TABLE space_contacts AS
    SELECT * EXCLUDE (copy) REPLACE (copy || space_id AS space_id) FROM space_contacts, copies;
"""


def listed_functions(source: Path) -> Functions:
    """Model-labelled from the rooms' names."""
    with (source / "ifc/functions.csv").open(encoding="utf-8") as file:
        return {f"{r['model']}:{r['global_id']}": r["function"] for r in csv.DictReader(file)}


def agreement(ids: np.ndarray, clusters: np.ndarray, functions: Functions) -> float:
    """NMI over the rooms that have a function. A copy has that of its original."""
    known = np.array([functions.get(each.split("/")[-1], "") for each in ids])
    return float(nmi(known[known != ""], clusters[known != ""]))


def each_model_alone(source: Path, folder: Path, functions: Functions) -> None:
    scores: dict[bool, list[float]] = {False: [], True: []}
    for model in MODELS:
        kinds = len({use for room, use in functions.items() if room.startswith(f"{model}:")})
        with citytwin.open(folder / f"{model}.duckdb") as twin:
            twin.load("ifc", source / f"ifc/{model}.ifczip")
            for paper, found in scores.items():
                twin.build("spaces", paper=paper)
                rooms = twin.sql("FROM space_clusters")
                found.append(agreement(rooms.space_id, rooms.cluster_id.to_numpy(), functions))
                print(
                    f"{model:14} {'paper' if paper else 'default':8} NMI {found[-1]:.3f}, "
                    f"{rooms.cluster_id.max()} clusters for {kinds} functions"
                )
    print(f"mean NMI: default {np.mean(scores[False]):.3f}, paper {np.mean(scores[True]):.3f}")


def with_other_weights(folder: Path, functions: Functions, draws: int = 30) -> None:
    """Whether the mean NMI hangs on the exact weights. Scaling all of them moves the preference."""
    random = np.random.default_rng(SEED)
    factors = random.uniform(0.8, 1.2, (draws, len(WEIGHTS))) * random.uniform(0.9, 1.1, (draws, 1))
    factors = np.vstack([1 / np.array(list(WEIGHTS.values())), factors])
    means = np.zeros(len(factors))
    for model in MODELS:
        with transaction(folder / f"{model}.duckdb") as con:
            ids, _, features = feature_columns(con)
        found = (few_exemplars(room_points(features) * each, SEED) for each in factors)
        means += np.array([agreement(ids, each, functions) for each in found]) / len(MODELS)
    equal, means = means[0], means[1:]
    print(f"all weights 1: {equal:.3f}")
    print(f"weights varied by 20%: {means.mean():.3f}, from {means.min():.3f} to {means.max():.3f}")


def describe_and_cluster(path: Path) -> None:
    with transaction(path) as con, start_build(con, no_progress) as build:
        space_features.run(build)
        space_clusters.run(build)


def copies_at_size(originals: Path, rooms: int, functions: Functions) -> Path:
    path = Path(shutil.copy(originals, originals.with_stem(f"copies{rooms}")))
    with transaction(path) as con:
        con.execute(COPIES.format(count=-(-rooms // scalar(con, "SELECT count(*) FROM spaces"))))
    timing = measure(describe_and_cluster, path, repeats=1)
    found = citytwin.open(path).sql("FROM space_clusters")
    score = agreement(found.space_id, found.cluster_id.to_numpy(), functions)
    print(
        f"{len(found):,} synthetic rooms, features and clusters: {timing}, "
        f"{found.cluster_id.max()} clusters, NMI {score:.3f}"
    )
    return path


def against_the_plain_method(path: Path, functions: Functions) -> None:
    with transaction(path) as con:
        ids, _, features = feature_columns(con)
    points = room_points(features)
    preference = room_preference(len(points))
    found = []
    for name, most in (("stand-ins", CANDIDATES), ("plain", len(ids))):
        start = time.process_time()
        exemplars = find_exemplars(points, preference, SEED, most)
        count = len(set(exemplars))
        net = count * preference - np.square(points - points[exemplars]).sum()
        print(
            f"  {name:10} {time.process_time() - start:5.1f} s of CPU, {count} clusters, "
            f"net similarity {net:.0f}, NMI {agreement(ids, exemplars, functions):.3f}"
        )
        found.append(exemplars)
    print(f"  ARI between the two: {ari(*found):.3f}")


def main() -> None:
    source = needed_samples()
    functions = listed_functions(source)
    with TemporaryDirectory() as scratch:
        each_model_alone(source, Path(scratch), functions)
        with_other_weights(Path(scratch), functions)
        with citytwin.open(together := Path(scratch, "all.duckdb")) as twin:
            twin.load("ifc", *(source / f"ifc/{model}.ifczip" for model in MODELS))
            twin.build("spaces")
        copies_at_size(together, MANY, functions)
        against_the_plain_method(copies_at_size(together, FEW, functions), functions)


if __name__ == "__main__":
    main()
