"""The same jobs in laspy and GeoPandas, written with their fast paths. They store no points."""

from pathlib import Path


def decode_only(folder: Path) -> None:
    """The physical limit: no tool can use a LAZ file without this."""
    for _ in _tiles(folder):
        pass


def heights(folder: Path) -> None:
    import geopandas as gpd
    import numpy as np
    import pandas as pd

    footprints = gpd.read_parquet(folder / "footprints.parquet").set_index("id").geometry
    areas = {6: footprints, 2: footprints.buffer(3, resolution=4)}
    found = {6: [], 2: []}
    for tile in _tiles(folder):
        for kind, shapes in areas.items():
            points = tile.points[np.asarray(tile.classification) == kind]
            # A tree of points queried by prepared polygons is much the faster way round.
            index = gpd.GeoSeries.from_xy(np.asarray(points.x), np.asarray(points.y)).sindex
            shape, point = index.query(shapes, predicate="contains")
            found[kind].append(pd.Series(np.asarray(points.z)[point], index=shape))
    save_heights(folder, footprints.index, pd.concat(found[6]), pd.concat(found[2]))


def save_heights(folder: Path, ids, roofs, ground) -> None:
    """From two series of z, indexed by the footprint's place in `ids`."""
    ground = ground.groupby(level=0).median()
    roofs = roofs.groupby(level=0).quantile([0, 0.5, 0.7, 1]).unstack()
    roofs.columns = ["height_min", "height_p50", "height_p70", "height_max"]
    result = roofs.sub(ground, axis=0).assign(ground_z=ground)
    result.set_axis(ids[result.index]).to_parquet(folder / "peer.parquet")


def footprint_features(folder: Path) -> None:
    import geopandas as gpd
    import numpy as np
    import pandas as pd
    from scipy.spatial import KDTree

    buildings = gpd.read_parquet(folder / "footprints.parquet").set_index("id")
    shapes = buildings.geometry
    counts = (buildings["units"] != 0).to_numpy()
    centres = shapes.centroid.get_coordinates().to_numpy()
    # Several times faster than GeoPandas' own index, which lists every pair.
    near = KDTree(centres[counts]).query_ball_point(centres, 100, return_length=True, workers=-1)
    touching, _ = shapes[counts].sindex.query(shapes, predicate="dwithin", distance=0.1)
    simple = shapes.simplify(0.1)
    features = {
        "area": shapes.area,
        "perimeter": shapes.length,
        "vertex_count": simple.count_coordinates() - simple.count_interior_rings() - 1,
        "neighbour_count": near - counts,
        "adjacent_count": np.bincount(touching, minlength=len(shapes)) - counts,
    }
    pd.DataFrame(features).to_parquet(folder / "peer.parquet")


def _tiles(folder: Path):
    import laspy

    layers = laspy.DecompressionSelection.base().decompress_z().decompress_classification()
    for path in sorted((folder / "scan").glob("*.laz")):
        yield laspy.read(path, decompression_selection=layers)
