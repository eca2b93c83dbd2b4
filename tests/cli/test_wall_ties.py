"""Surfaces that are equally near: those that coincide, and the two sides of a gentle fold."""

import meshing
import numpy as np
import pytest

BOX = "{size: [30, 4, 5], periodic: [false, true, false]}"
HERTZ = "{contact: hertz, young: 1e5, restitution: 0.5, friction: 0.5}"
FLOOR = "floor: {block: {min: [0, 0, 0], max: [30, 4, 1.1]}}"
BELT = "belt: {block: {min: [1, 0, 0.5], max: [20, 4, 1.1]}, velocity: [1, 0, 0]}"
FLUSH = [
    (f"{FLOOR}, {BELT}", 1.1),
    (f"{BELT}, {FLOOR}", 1.1),
    (f"{FLOOR}, " + BELT.replace("[1, 0, 0]", "['1 + 0*t', 0, 0]"), 1.1),
    ("belt: {block: {min: [0, 0, -1], max: [20, 4, 0]}, velocity: [1, 0, 0]}", 0),
    ("belt: {plane: {point: [0, 0, 0], normal: [0, 0, 1]}, velocity: [1, 0, 0]}", 0),
]


@pytest.mark.parametrize(("walls", "level"), [*FLUSH, (f"floor: {{mesh: {{file: floor.stl}}}}, {BELT}", 1.1)])
def test_a_flush_belt_carries_a_grain(carom, walls, level):
    """A ball that comes to roll on a belt has 2/7 of its speed."""
    meshing.write_binary(carom.folder / "floor.stl", meshing.square(np.random.default_rng(0), 40) * 4 + [1, 0, level])
    results = carom.run(
        box=BOX,
        walls=f"{{{walls}}}",
        particles=f"[{{positions: [[3, 2, {level + 0.4993}]]}}]",
        forces=f"[{{gravity: [0, 0, -1]}}, {HERTZ}]",
        dynamics="{method: verlet, dt: 0.0005}",
        run="[{time: 2}]",
    )
    assert results.frames()[-1].arrays["velo"][0, 0] == pytest.approx(2 / 7, rel=0.01)


@pytest.mark.parametrize("diameter", [0, 1])
@pytest.mark.parametrize(
    ("walls", "level", "dynamics"),
    [(*flush, "{method: verlet, dt: 0.01}") for flush in FLUSH]
    + [(*flush, "{method: events}") for flush in FLUSH if "*t" not in flush[0]],
)
def test_a_flush_belt_reflects_as_a_belt(carom, walls, level, dynamics, diameter):
    results = carom.run(
        box=BOX,
        walls=f"{{{walls}}}",
        particles=f"[{{positions: [[3, 2, {level + 0.777}]], velocity: [0, 0, -1], diameter: {diameter}}}]",
        dynamics=dynamics,
        run="[{time: 1}]",
    )
    assert results.frames()[-1].arrays["velo"][0] == pytest.approx([2, 0, 1])


def fold(carom, half_angle, is_mesh):
    """A V along y, with its crease at x = z = 0. The mesh has a seam at y = 0."""
    sine, cosine = float(np.sin(half_angle)), float(np.cos(half_angle))
    triangles = []
    for x in (-3, 3):
        for y in (-3, 3):
            z = 3 * sine / cosine
            triangles += [[[0, 0, 0], [x, 0, z], [x, y, z]], [[0, 0, 0], [x, y, z], [0, y, 0]]]
    meshing.write_text(carom.folder / "fold.stl", np.array(triangles))
    planes = ", ".join(f"{{plane: {{point: [0, 0, 0], normal: [{x}, 0, {cosine}]}}}}" for x in (sine, -sine))
    return {
        "box": "{size: [6, 6, 6], origin: -3, periodic: false}",
        "walls": "{w: {mesh: {file: fold.stl}}}" if is_mesh else f"{{w: {{union: [{planes}]}}}}",
    }


@pytest.mark.parametrize("is_mesh", [True, False])
@pytest.mark.parametrize("degrees", [1, 5, 7])
def test_a_grain_rests_in_a_gentle_fold(carom, degrees, is_mesh):
    thermo = carom.run(
        **fold(carom, np.radians(degrees), is_mesh),
        particles=f"[{{positions: [[1e-5, 0, {0.4995 / np.cos(np.radians(degrees))}]]}}]",
        forces=f"[{{gravity: [0, 0, -1]}}, {HERTZ}]",
        dynamics="{method: verlet, dt: 0.0005}",
        run="[{time: 3}]",
        output="[{thermo: thermo.csv, every: 101}]",
    ).thermo()
    weight = -thermo["w.force_z"][-1]
    # One side alone would push with the sine of the angle.
    assert abs(thermo["w.force_x"][-10:]).max() < 0.1 * np.radians(degrees) * weight


@pytest.mark.parametrize("seed", range(3))
def test_the_force_across_a_gentle_fold_is_continuous_and_does_no_work_round_a_loop(carom, seed):
    rng = np.random.default_rng(seed)
    half_angle, overlap, dt = np.radians(rng.uniform(2, 7)), 10 ** rng.uniform(-3, -1.5), 1e-6
    angles = np.linspace(0, 2 * np.pi, 2000, endpoint=False)
    width = min(0.1, 2 * overlap / half_angle)
    x, z = width * (np.cos(angles) + 0.3), (0.5 - overlap) / np.cos(half_angle) + overlap / 2 * np.sin(angles)
    points = np.c_[x, np.full_like(x, rng.uniform(-1, 1)), z]
    forces = []
    for is_mesh in (True, False):
        results = carom.run(
            **fold(carom, half_angle, is_mesh),
            particles=f"[{{positions: {points.tolist()}}}]",
            forces="[{contact: hooke, stiffness: 1000, between: [A, w]}]",
            dynamics=f"{{method: verlet, dt: {dt}}}",
            run="[{steps: 1}]",
        )
        forces.append(results.frames()[-1].arrays["velo"] / dt)
    assert forces[0] == pytest.approx(forces[1], abs=1000 * overlap * 1e-3)
    tilts = forces[0][:, 0] / forces[0][:, 2]
    assert np.ptp(tilts) == pytest.approx(2 * np.tan(half_angle), rel=1e-3)
    assert abs(np.diff(tilts)).max() < 0.05 * half_angle
    works = np.sum(forces[0] * (np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0)) / 2, axis=1)
    assert abs(works.sum()) < 2e-3 * abs(works).sum()


@pytest.mark.parametrize(("radius", "bearer", "other"), [(3, "drum", "z_min"), (3.5, "z_min", "drum")])
def test_a_face_bears_a_grain_unless_a_container_shuts_it_out(carom, radius, bearer, other):
    thermo = carom.run(
        box="{size: [6, 4, 6], origin: [-3, 0, -3], periodic: [false, true, false]}",
        walls=f"{{drum: {{cylinder: {{center: [0, 0, 0], axis: [0, 1, 0], radius: {radius}}}, hollow: true}}}}",
        particles="[{positions: [[0, 2, -2.499]]}]",
        forces="[{gravity: [0, 0, -1]}, {contact: hertz, young: 1e4, poisson: 0.3, restitution: 0.1, friction: 0.5}]",
        dynamics="{method: verlet, dt: 0.002}",
        run="[{steps: 2000}]",
        output="[{thermo: thermo.csv, every: 1000}]",
    ).thermo()
    assert thermo[f"{bearer}.force_z"][-1] == pytest.approx(-1, abs=1e-3)
    assert thermo[f"{other}.force_z"][-1] == 0


@pytest.mark.parametrize(
    "pan", ["block: {min: [-3, -3, -3], max: [3, 3, 3]}", "sphere: {center: [0, 0, 0], radius: 5}"]
)
def test_a_face_that_a_container_shares_or_passes_keeps_its_load(carom, pan):
    thermo = carom.run(
        box="{size: [6, 6, 6], origin: -3, periodic: false}",
        walls=f"{{pan: {{{pan}, hollow: true}}}}",
        particles="[{positions: [[0, 0, -2.499]]}]",
        forces="[{gravity: [0, 0, -1]}, {contact: hertz, young: 1e4, poisson: 0.3, restitution: 0.1}]",
        dynamics="{method: verlet, dt: 0.002}",
        run="[{steps: 2000}]",
        output="[{thermo: thermo.csv, every: 1000}]",
    ).thermo()
    assert thermo["z_min.force_z"][-1] == pytest.approx(-1, abs=1e-3)


@pytest.mark.parametrize(
    ("own", "on_face"), [("", 0), (", {wall: lj93, walls: [z_min], epsilon: 2, sigma: 1, cutoff: 2.5}", 2)]
)
def test_a_potential_acts_through_a_container_only_if_it_is_another(carom, own, on_face):
    thermo = carom.run(
        box="{size: [8, 8, 8], origin: -4, periodic: false}",
        walls="{cell: {sphere: {center: [0, 0, 0], radius: 3.5}, hollow: true}}",
        particles="[{positions: [[0, 0, -2.5]]}]",
        forces=f"[{{wall: lj93, epsilon: 1, sigma: 1, cutoff: 2.5}}{own}]",
        dynamics="{method: verlet, dt: 0.002}",
        run="[{steps: 0}]",
        output="[{thermo: thermo.csv}]",
    ).thermo()
    assert thermo["cell.force_z"][0] == pytest.approx(3 - 1.2, rel=1e-5)
    assert thermo["z_min.force_z"][0] == pytest.approx(on_face * (3 / 1.5**4 - 1.2 / 1.5**10), rel=1e-5)
