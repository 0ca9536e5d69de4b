"""Invented car models, as meshes in metres: nose along +x, z up, the base's middle at 0."""

from dataclasses import dataclass

import numpy as np
import trimesh

# From the tail (0) to the nose (1): where the rear window starts and ends, then the windscreen;
# and the height of the boot and of the bonnet, as shares of the car's.
STYLES = {
    "saloon": (0.13, 0.29, 0.56, 0.72, 0.73, 0.68),
    "fastback": (0.07, 0.33, 0.56, 0.72, 0.72, 0.68),
    "liftback": (0.08, 0.28, 0.59, 0.77, 0.74, 0.66),
    "coupe": (0.11, 0.30, 0.51, 0.67, 0.72, 0.68),
    "hatchback": (0.02, 0.13, 0.57, 0.76, 0.68, 0.66),
    "estate": (0.02, 0.10, 0.57, 0.72, 0.68, 0.66),
    "minivan": (0.01, 0.06, 0.64, 0.87, 0.64, 0.62),
    "van": (0.005, 0.02, 0.75, 0.88, 0.60, 0.56),
    "pickup": (0.37, 0.40, 0.65, 0.77, 0.58, 0.66),
    "suv": (0.01, 0.04, 0.65, 0.74, 0.66, 0.66),
}
CLEARANCE = 0.2  # m under the body
WHEEL_RADIUS, WHEEL_WIDTH = 0.32, 0.22


@dataclass(frozen=True)
class Car:
    model: str
    brand: str
    style: str
    length: float
    width: float
    height: float


SHORT = (
    Car("avocet", "Norvane", "saloon", 4.70, 1.84, 1.40),
    Car("curlew", "Norvane", "saloon", 4.30, 1.66, 1.40),
    Car("dunlin", "Norvane", "liftback", 4.55, 1.72, 1.39),
    Car("gabbro", "Quillet", "fastback", 4.35, 1.86, 1.37),
    Car("gneiss", "Quillet", "coupe", 4.62, 1.88, 1.30),
    Car("schist", "Quillet", "coupe", 4.28, 1.70, 1.31),
    Car("sorrel", "Tessaly", "fastback", 4.66, 1.70, 1.32),
)
TALL = (
    Car("teasel", "Tessaly", "minivan", 3.80, 1.64, 1.53),
    Car("yarrow", "Tessaly", "minivan", 4.15, 1.68, 1.60),
    Car("godwit", "Norvane", "minivan", 3.98, 1.84, 1.56),
)
NOT_PARKED = (
    Car("pipit", "Norvane", "hatchback", 3.45, 1.60, 1.46),
    Car("siskin", "Norvane", "hatchback", 3.85, 1.68, 1.43),
    Car("gannet", "Norvane", "estate", 4.85, 1.84, 1.47),
    Car("dolerite", "Quillet", "saloon", 5.15, 1.92, 1.48),
    Car("pumice", "Quillet", "coupe", 3.90, 1.72, 1.18),
    Car("burdock", "Tessaly", "estate", 4.55, 1.76, 1.45),
    Car("vetch", "Tessaly", "hatchback", 2.75, 1.58, 1.52),
    Car("hod", "Orrick", "van", 4.40, 1.78, 1.82),
    Car("windlass", "Orrick", "van", 5.95, 2.05, 2.55),
    Car("trug", "Orrick", "pickup", 5.30, 1.86, 1.78),
)
CATALOGUE = SHORT + TALL + NOT_PARKED
UNLISTED_SHORT = Car("", "", "liftback", 4.25, 1.76, 1.33)
UNLISTED_SUV = Car("", "", "suv", 5.20, 2.02, 1.95)


def car_mesh(car: Car) -> tuple[trimesh.Trimesh, np.ndarray]:
    """The mesh, and which of its faces are glass."""
    body, glass = _body(car)
    wheels = []
    for along, side in ((-0.3, -1), (-0.3, 1), (0.31, -1), (0.31, 1)):
        hub = np.array([along * car.length, side * (car.width - WHEEL_WIDTH) / 2, WHEEL_RADIUS])
        half_axle = np.array([0, WHEEL_WIDTH / 2, 0])
        axle = [hub - half_axle, hub + half_axle]
        wheels.append(trimesh.creation.cylinder(WHEEL_RADIUS, segment=axle, sections=16))
    mesh = sum(wheels, start=body)
    return mesh, np.pad(glass, (0, len(mesh.faces) - len(glass)))


def _body(car: Car) -> tuple[trimesh.Trimesh, np.ndarray]:
    """Cross-sections from tail to nose, joined by a skin."""
    boot_end, roof_start, roof_end, bonnet_start, boot, bonnet = STYLES[car.style]
    corners = [
        0,
        boot_end,
        roof_start,
        (roof_start + roof_end) / 2,
        roof_end,
        bonnet_start,
        0.96,
        1,
    ]
    along = np.union1d(corners, [0.025, 0.075, 0.91, 0.985])
    profile = [boot - 0.06, boot, 0.975, 1, 0.975, bonnet, bonnet - 0.11, bonnet - 0.24]
    top = car.height * np.interp(along, corners, profile)
    waist = np.minimum(car.height * np.interp(along, corners[1::4], [boot, bonnet]), top) - 0.07
    half = (
        car.width
        / 2
        * np.interp(along, [0, 0.075, 0.3, 0.7, 0.91, 1], [0.82, 0.96, 1, 1, 0.94, 0.68])
    )
    roof = half * 0.88 - 0.3 * (top - waist - 0.07)  # the side windows lean inwards
    floor = np.full_like(top, CLEARANCE)
    y = np.column_stack([0.9 * half, half, 0.97 * half, roof, roof / 2])
    z = np.column_stack([floor, (floor + 2 * waist) / 3, waist, top - 0.04, top])
    y, z = np.hstack([y, -y[:, ::-1]]), np.hstack([z, z[:, ::-1]])
    x = np.broadcast_to((along[:, None] - 0.5) * car.length, y.shape)

    ring = np.arange(y.size).reshape(y.shape)
    beside = np.roll(ring, -1, axis=1)
    quads = np.stack([ring[:-1], beside[:-1], beside[1:], ring[1:]], axis=-1)
    skin = quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    fan = np.array([[0, corner, corner + 1] for corner in range(1, y.shape[1] - 1)])
    faces = np.vstack([skin, ring[0][fan[:, ::-1]], ring[-1][fan]])

    middle = (along[:-1] + along[1:]) / 2
    cabin = (boot_end < middle) & (middle < bonnet_start)
    glass = np.zeros(quads.shape[:2], dtype=bool)
    glass[:, [2, 6]] = cabin[:, None]
    glass[cabin & ((middle < roof_start) | (middle > roof_end)), 3:6] = True
    vertices = np.stack([x, y, z], axis=-1).reshape(-1, 3)
    return trimesh.Trimesh(vertices, faces, process=False), glass.repeat(2)
