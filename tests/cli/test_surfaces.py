"""The pressure and shear stress on walls, against exact flows."""

import numpy as np
import pytest
from reading import Surface, listed


def run(carom, output="[{surface: wall.vtp}]", **keys):
    return carom.run(dynamics=None, output=output, **keys)


def surface(carom, **keys):
    return Surface(run(carom, **keys).folder / "wall.vtp")


@pytest.mark.parametrize("seed", range(6))
def test_a_pipe_bears_the_weight_of_its_fluid(carom, seed):
    """The balance of forces gives a stress of density * acceleration * radius / 2, whatever the viscosity."""
    random = np.random.default_rng(seed)
    radius, viscosity, center = random.uniform(0.5, 1), random.uniform(0.002, 0.015), random.uniform(1.1, 1.2, 2)
    wall = surface(
        carom,
        box="{size: [0.2, 2.3, 2.3]}",
        walls={
            "pipe": {"cylinder": {"center": [0, *center.tolist()], "axis": [1, 0, 0], "radius": radius}, "hollow": True}
        },
        fluid={
            "spacing": 0.1,
            "dt": 0.1,
            "density": 900,
            "kinematic_viscosity": viscosity,
            "acceleration": [1e-4, 0, 0],
        },
        run=[{"time": round(2 * radius**2 / viscosity)}],
    )
    exact = 900 * 1e-4 * radius / 2
    assert abs(wall.shear - [exact, 0, 0]).max() < 0.03 * exact
    assert wall.magnitude == pytest.approx(np.linalg.norm(wall.shear, axis=1), rel=1e-6)
    inward = center - wall.points[:, 1:]
    assert np.linalg.norm(inward, axis=1) == pytest.approx(radius, rel=1e-9)
    # A normal is that of the crossings beside its vertex, which lie within a tenth of a radian.
    assert (inward / radius * wall.normal[:, 1:]).sum(axis=1).min() > np.cos(0.1)
    assert wall.areas.sum() == pytest.approx(2 * np.pi * radius * 0.2, rel=0.01)


@pytest.mark.parametrize("seed", range(2))
def test_a_tilted_pipe_has_the_stress_of_poiseuille(carom, seed):
    random = np.random.default_rng(seed)
    radius, axis, center = random.uniform(5, 7), np.array([1, *random.uniform(0.15, 0.35, 2)]), np.array([22, 16, 16])
    axis /= np.linalg.norm(axis)
    pipe = {"cylinder": {"center": center.tolist(), "axis": axis.tolist(), "radius": radius}, "hollow": True}
    results = run(
        carom,
        box="{size: [44, 32, 32], periodic: false}",
        walls={"x_min": {"pressure": 5e-4}, "x_max": {"pressure": 0}, "pipe": pipe},
        fluid="{spacing: 1, dt: 1, density: 1, kinematic_viscosity: 0.1}",
        run="[{steps: 1500}]",
    )
    wall = Surface(results.folder / "wall.vtp")
    exact = 4 * 0.1 * results.thermo()["x_max.flow_rate"][-1] / (np.pi * radius**3)
    along = (wall.points - center) @ axis
    middle = abs(along) < 10
    assert set(wall.walls) == {"pipe"}
    assert np.linalg.norm(wall.shear[middle] - exact * axis, axis=1).max() < 0.03 * exact
    assert np.polyfit(along[middle], wall.pressure[middle], 1)[0] == pytest.approx(-2 * exact / radius, rel=0.03)


@pytest.mark.parametrize("cells", [3, 16])
def test_a_channel_has_the_stresses_of_poiseuille_and_couette(carom, cells):
    """At a relaxation time of 0.875 the lattice has the exact parabola, which the fit has too but for its ridge."""
    wall = surface(
        carom,
        box=f"{{size: [4, {cells}], periodic: [true, false]}}",
        walls="{y_max: {velocity: [1e-3, 0]}}",
        fluid="{spacing: 1, dt: 1, density: 2, kinematic_viscosity: 0.125, acceleration: [1e-5, 0]}",
        run=[{"steps": 12 * cells**2}],
    )
    weight, drag = 2 * 1e-5 * cells / 2, 2 * 0.125 * 1e-3 / cells
    for name, height, sign in [("y_min", 0, 1), ("y_max", cells, -1)]:
        own = wall.walls == name
        assert wall.points[own] == pytest.approx(np.array([[x, height, 0] for x in range(5)]))
        assert wall.normal[own] == pytest.approx(np.tile([0, sign, 0], (5, 1)))
        assert wall.shear[own, 0] == pytest.approx(weight + sign * drag, abs=1e-3 * (weight + drag))


def test_a_plate_thinner_than_a_cell_has_a_face_for_each_side(carom):
    """Couette flow above it, and none below."""
    wall = surface(
        carom,
        box="{size: [4, 20], periodic: [true, false]}",
        walls="{y_max: {velocity: [0.01, 0]}, plate: {block: {min: [-1, 8.7], max: [5, 8.8]}}}",
        fluid="{spacing: 1, dt: 1, kinematic_viscosity: 0.125}",
        run="[{steps: 1500}]",
        output="[{surface: wall.vtp, walls: [plate]}]",
    )
    upper, exact = wall.normal[:, 1] > 0, 0.125 * 0.01 / 11.2
    assert set(wall.walls) == {"plate"}
    assert upper.sum() == 5
    assert wall.points[:, 1] == pytest.approx(np.where(upper, 8.8, 8.7))
    assert wall.shear[:, 0] == pytest.approx(exact * upper, abs=1e-3 * exact)


def test_turning_cylinders_have_the_stress_of_couette(carom):
    """It is 2 mu B / r^2, for the velocity A r + B / r; a rigid rotation of both adds nothing."""
    wall = surface(
        carom,
        box="{size: [44, 44], origin: [-22.2, -21.9]}",
        walls="""{rotor: {sphere: {center: [0, 0], radius: 9.3}, angular_velocity: 1.5e-3},
          cup: {sphere: {center: [0, 0], radius: 20.4}, hollow: true, angular_velocity: 5e-4}}""",
        fluid="{spacing: 1, dt: 1, kinematic_viscosity: 0.1}",
        run="[{steps: 2000}]",
    )
    radii = np.linalg.norm(wall.points, axis=1)
    exact = 2 * 0.1 * 1e-3 / (9.3**-2 - 20.4**-2) / radii**2 * np.where(wall.walls == "cup", 1, -1)
    assert np.cross(wall.points, wall.shear)[:, 2] / radii == pytest.approx(exact, rel=0.03)


def test_the_stresses_on_a_sphere_add_up_to_its_force(carom):
    results = run(
        carom,
        box="{size: [32, 32, 32]}",
        walls="{ball: {sphere: {center: [16.2, 16.1, 15.7], radius: 8}}}",
        fluid="{spacing: 1, dt: 1, kinematic_viscosity: 0.125, acceleration: [1e-6, 4e-7, 0]}",
        run="[{steps: 600}]",
    )
    ball = Surface(results.folder / "wall.vtp")
    force = np.array([results.thermo()[f"ball.force_{axis}"][-1] for axis in "xyz"])
    assert np.linalg.norm(sum(ball.forces()) - force) < 0.03 * np.linalg.norm(force)
    # It is closed, and all polygons turn the same way: each edge is passed once in each direction.
    edges = [(a, b) for cell in ball.cells.tolist() for a, b in zip(cell, np.roll(cell, 1).tolist(), strict=True)]
    assert len(set(edges)) == len(edges)
    assert set(edges) == {(b, a) for a, b in edges}
    assert ((ball.vector_areas * ball.normal[ball.cells[:, 0]]).sum(axis=1) > 0).all()


def test_a_mesh_keeps_its_edges_and_is_buoyed_up(carom):
    """Archimedes: a block of 6.6 x 5.2 x 4.4, given as triangles, in a fluid at rest."""
    corners = [[x, y, z] for x in (4.2, 10.8) for y in (5.1, 10.3) for z in (5.9, 10.3)]
    sides = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    faces = [face for a, b, c, d in sides for face in ([a, b, c], [a, c, d])]
    keys = {
        "box": "{size: [16, 16, 16], periodic: false}",
        "walls": {"body": {"mesh": {"vertices": corners, "faces": faces}}},
        "fluid": "{spacing: 1, dt: 1, density: 3, kinematic_viscosity: 0.1, acceleration: [0, 0, -1e-5]}",
        "output": "[{surface: body.vtp, walls: [body]}, {surface: all.vtp}]",
    }
    folder = run(carom, **keys).folder
    body, everything = Surface(folder / "body.vtp"), Surface(folder / "all.vtp")
    assert body.areas.sum() == pytest.approx(2 * (6.6 * 5.2 + 5.2 * 4.4 + 4.4 * 6.6), rel=1e-6)
    assert body.forces()[0] == pytest.approx([0, 0, 3e-5 * 6.6 * 5.2 * 4.4], rel=0.01, abs=1e-5)
    assert everything.areas.sum() - body.areas.sum() == pytest.approx(6 * 16 * 16, rel=1e-6)


def test_a_crevice_has_no_wild_pressure(carom):
    """Creeping flow has its extremes of pressure near those of the openings, however few cells a pore has."""
    random = np.random.default_rng(0)
    centers, radii = random.uniform([5, 0, 0], [27, 24, 24], (90, 3)).tolist(), random.uniform(2, 4, 90).tolist()
    grains = [{"sphere": {"center": center, "radius": radius}} for center, radius in zip(centers, radii, strict=True)]
    bed = surface(
        carom,
        box="{size: [32, 24, 24], periodic: [false, true, true]}",
        walls={"x_min": {"pressure": 1e-3}, "x_max": {"pressure": 0}, "bed": {"union": grains}},
        fluid="{spacing: 1, dt: 1, density: 1, kinematic_viscosity: 0.125}",
        run="[{steps: 2000}]",
    )
    assert abs(bed.pressure - 5e-4).max() < 6e-4
    assert np.linalg.norm(bed.normal, axis=1) == pytest.approx(1)


def test_a_series_follows_the_walls_from_stage_to_stage(carom):
    folder = run(
        carom,
        box="{size: [12, 8], periodic: false}",
        walls="{x_min: {inflow: [0.01, 0]}, x_max: {pressure: 0}, y_max: {slip: true}}",
        fluid="{spacing: 1, dt: 1, kinematic_viscosity: 0.1}",
        run="[{name: first, steps: 25}, {steps: 15, set: {walls.y_max.slip: false}}]",
        output="""[{surface: wall.pvd, every: 10}, {surface: first.vtp, stage: first, walls: [y_max, x_min]}]""",
    ).folder
    frames = [(time, Surface(path)) for time, path in listed(folder / "wall.pvd")]
    assert [(time, frame.time) for time, frame in frames] == [(time, time) for time in range(0, 50, 10)]
    assert [set(frame.walls) for _, frame in frames] == 3 * [{"y_min"}] + 2 * [{"y_min", "y_max"}]
    first = Surface(folder / "first.vtp")
    assert (first.time, set(first.walls)) == (25, {"y_max", "x_min"})
    assert not first.shear.any()
