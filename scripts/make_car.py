"""Writes the blunt car of scenes/wind-tunnel.yaml as binary STL, in millimetres: make_car.py scenes/car.stl"""

import math
import struct
import sys
from pathlib import Path

Point = tuple[float, float, float]

LENGTH, WIDTH, HEIGHT = 1000.0, 400.0, 300.0
NOSE, SLANT, SLANT_ANGLE = 120.0, 220.0, math.radians(25)
AROUND, NOSE_RINGS = 32, 6


def ring(x: float, inset: float, drop: float) -> list[Point]:
    """A rounded rectangle across the car, drawn in by `inset` all round and lowered at the top by `drop`."""
    half_width, half_height = WIDTH / 2 - inset, (HEIGHT - drop) / 2 - inset
    points = []
    for k in range(AROUND):
        angle = 2 * math.pi * (k + 0.5) / AROUND
        across, up = (math.copysign(abs(part) ** 0.3, part) for part in (math.cos(angle), math.sin(angle)))
        points.append((x, half_width * across, (HEIGHT - drop) / 2 + half_height * up))
    return points


def triangles() -> list[tuple[Point, Point, Point]]:
    angles = [math.pi / 2 * k / NOSE_RINGS for k in range(NOSE_RINGS + 1)]
    rings = [ring(NOSE * (1 - math.cos(angle)), NOSE * (1 - math.sin(angle)), 0) for angle in angles]
    rings += [ring(LENGTH - SLANT, 0, 0), ring(LENGTH, 0, SLANT * math.tan(SLANT_ANGLE))]
    faces = []
    for front, back in zip(rings, rings[1:], strict=False):
        for k in range(AROUND):
            faces += [(front[k - 1], front[k], back[k]), (front[k - 1], back[k], back[k - 1])]
    for k in range(2, AROUND):
        faces += [(rings[0][0], rings[0][k], rings[0][k - 1]), (rings[-1][0], rings[-1][k - 1], rings[-1][k])]
    return faces


def main() -> None:
    faces = triangles()
    records = [struct.pack("<12fH", 0, 0, 0, *a, *b, *c, 0) for a, b, c in faces]
    heading = b"A blunt car, in millimetres".ljust(80) + struct.pack("<I", len(faces))
    Path(sys.argv[1]).write_bytes(heading + b"".join(records))


if __name__ == "__main__":
    main()
