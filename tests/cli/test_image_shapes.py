"""`voxels` and `extrude` are where NumPy says, to fluids, grids, particles, photons and pictures."""

import numpy as np
import pytest
from imaging import as_blocks, centres, fluid, from_outline, in_image, in_polygon, last_field, solid_cells, star
from mesa import needs_mesa
from PIL import Image

ROCK = "voxels: {file: rock.npy, spacing: 1, solid: 1}"
ELL = [[2, 2], [8, 2], [8, 4], [4, 4], [4, 7], [2, 7]]
ELL_BLOCKS = "union: [{block: {min: [2, 2, 1], max: [8, 4, 5]}}, {block: {min: [2, 4, 1], max: [4, 7, 5]}}]"


def rock(carom, shape, share=0.3, seed=0):
    mask = np.random.default_rng(seed).uniform(size=shape) < share
    np.save(carom.folder / "rock.npy", mask)
    return mask


def velocity(carom, size, wall, **options):
    return last_field(carom.run(**fluid(size, wall, steps=12, **options)), "velocity")


@pytest.mark.parametrize("spacing", [1 / 3, 0.5, 1, 1.5, 2, 3])
@pytest.mark.parametrize("shape", [(12, 18), (6, 12, 18)])
def test_a_cell_is_solid_if_its_centre_is_in_a_solid_voxel(carom, shape, spacing):
    """With a spacing of 2 every centre is at a corner, and takes the voxel above it."""
    mask, size = rock(carom, shape), shape[::-1]
    assert np.array_equal(solid_cells(carom, size, ROCK, spacing=spacing), in_image(mask, centres(size, spacing)))


@pytest.mark.parametrize("seed", range(3))
def test_an_image_wraps_from_any_origin_with_any_sides(carom, seed):
    mask, size = rock(carom, (5, 9, 14), seed=seed), [16, 12, 10]
    rng = np.random.default_rng(seed)
    sides, origin = rng.uniform(0.6, 1.1, 3), rng.uniform(-9, 9, 3)
    wall = f"voxels: {{file: rock.npy, spacing: {sides.tolist()}, origin: {origin.tolist()}, solid: 1}}"
    assert np.array_equal(solid_cells(carom, size, wall), in_image(mask, (centres(size) - origin) % size, sides))


def test_an_image_is_turned_cut_repeated_and_made_hollow(carom):
    mask, size = rock(carom, (6, 8), 0.6), [30, 12]
    wall = "voxels: {file: rock.npy, spacing: 1, origin: [2, 3], solid: 1}, rotate: 30, hollow: true, "
    wall += "repeat: {count: [2], step: [15]}, minus: [{sphere: {center: [6, 6], radius: 2}}]"
    turned = ((centres(size, 0.5) % [15, 12] - [6, 6]) @ [1, 1j]) * np.exp(-1j * np.pi / 6)
    expected = in_image(mask, np.stack([turned.real, turned.imag], axis=-1), origin=[-4, -3]) & (abs(turned) > 2)
    assert np.array_equal(solid_cells(carom, size, wall, spacing=0.5), ~expected)


@pytest.mark.parametrize(("spacing", "periodic"), [(1, "true"), (1, "false"), (0.5, "true"), (0.75, "true")])
@pytest.mark.parametrize("shape", [(12, 15), (6, 6, 9)])
def test_the_flow_through_an_image_is_that_through_its_blocks(carom, shape, spacing, periodic):
    mask = rock(carom, shape, 0.2)
    flows = [velocity(carom, shape[::-1], wall, spacing=spacing, periodic=periodic) for wall in [ROCK, as_blocks(mask)]]
    assert abs(flows[1]).max() > 1e-6
    assert np.array_equal(*flows)


def test_a_hollow_image_has_the_flow_of_its_negative(carom):
    rock(carom, (6, 7, 8), 0.8)
    walls = [f"{ROCK}, hollow: true", ROCK.replace("solid: 1", "solid: 0")]
    assert np.array_equal(*[velocity(carom, [8, 7, 6], wall) for wall in walls])


def test_a_coarser_lattice_meets_every_voxel_on_its_links(carom):
    """Its links cross three voxels, and many of them stop short of a cell that is fluid."""
    mask = rock(carom, (9, 9, 12), 0.05)
    flows = [velocity(carom, [12, 9, 9], wall, spacing=3) for wall in [ROCK, as_blocks(mask)]]
    assert abs(flows[1]).max() > 1e-6
    assert np.array_equal(*flows)


def test_a_fluid_slips_along_voxels_as_along_a_block(carom):
    np.save(carom.folder / "rock.npy", np.pad(np.ones((2, 3, 4)), 2))
    walls = [f"{ROCK}, slip: true", "block: {min: [2, 2, 2], max: [6, 5, 4]}, slip: true", ROCK]
    slipping, expected, sticking = (velocity(carom, [8, 7, 6], wall) for wall in walls)
    assert np.array_equal(slipping, expected)
    assert slipping.sum() > 1.2 * sticking.sum()


def test_a_grid_has_the_walls_of_the_blocks(carom):
    mask = rock(carom, (10, 12), 0.2)
    keys = {"grid": "{spacing: 0.5, dt: 0.01, fields: {T: {initial: 0, rate: laplacian(T)}}}", "fluid": None}
    runs = [
        carom.run(**fluid([12, 10], f"{wall}, fields: {{T: 1}}", steps=20) | keys) for wall in [ROCK, as_blocks(mask)]
    ]
    assert last_field(runs[1], "T").max() > 0.5
    assert np.array_equal(*[last_field(run, "T") for run in runs])


@pytest.mark.parametrize("seed", range(6))
def test_a_cell_is_solid_if_its_centre_is_in_the_polygon(carom, seed):
    polygon = star(np.random.default_rng(seed), 5 + 9 * seed, [11, 10], 9)[:: (-1) ** seed]
    size = [22, 20, 6][: 2 + seed // 3]
    points = centres(size, 0.5)
    expected = in_polygon(polygon, points)
    ends = ", from: 1.1, to: 4" if len(size) == 3 else ""
    if ends:
        expected &= (points[..., 2] > 1.1) & (points[..., 2] < 4)
    wall = f"extrude: {{polygon: {polygon.tolist()}{ends}}}"
    assert np.array_equal(solid_cells(carom, size, wall, spacing=0.5), expected)


def test_a_polygon_may_reach_a_hole_by_a_cut_of_no_width(carom):
    ring = [[1, 1], [9, 1], [9, 9], [1, 9], [1, 1], [3, 3], [3, 7], [7, 7], [7, 3], [3, 3]]
    from_middle = abs(centres([10, 10]) - 5).max(axis=-1)
    assert np.array_equal(solid_cells(carom, [10, 10], f"extrude: {{polygon: {ring}}}"), abs(from_middle - 3) < 1)


@pytest.mark.parametrize("hollow", ["false", "true"])
@pytest.mark.parametrize(
    "outline",
    [f"polygon: {ELL}", f"polygon: {ELL[::-1] + ELL[-1:]}", "file: ell.csv", "file: ell.png, spacing: 1, solid: 0"],
)
def test_the_flow_about_an_extrusion_is_that_about_its_blocks(carom, outline, hollow):
    (carom.folder / "ell.csv").write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in ELL))
    Image.fromarray(~in_polygon(np.array(ELL), centres([10, 9]))[::-1]).save(carom.folder / "ell.png")
    walls = [f"extrude: {{{outline}, from: 1, to: 5}}", ELL_BLOCKS]
    flows = [velocity(carom, [10, 9, 7], f"{wall}, hollow: {hollow}") for wall in walls]
    assert abs(flows[1]).max() > 1e-6
    assert np.array_equal(*flows)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("polygon: [[0, 0], [4, 4], [4, 0], [0, 4]], from: 0, to: 1", "the polygon crosses itself near (2, 2)"),
        ("polygon: [[0, 0], [2, 2], [4, 4], [4, 0], [2, 2], [0, 4]], from: 0, to: 1", "crosses itself near (2, 2)"),
        ("polygon: [[0, 1], [4, 1], [4, 3], [2, 3], [2, 0], [0, 0]], from: 0, to: 1", "crosses itself near (2, 1)"),
        ("polygon: [[0, 0], [1, 1], [3, 3]], from: 0, to: 1", "the polygon has no area"),
        ("polygon: [[1, 0], [1, 1], [1, 3]], from: 0, to: 1", "the polygon has no area"),
        ("polygon: [[0, 0], [1, 1]], from: 0, to: 1", "the polygon has 2 points; give from 3"),
        (f"polygon: {ELL}", "'extrude' lacks 'from'"),
        (f"polygon: {ELL}, from: 2, to: 2", "'to' is 2, and 'from' is 2"),
        (f"polygon: {ELL}, from: 0, to: 1, spacing: 2", "'spacing' is for an image, and has no use with 'polygon'"),
        ("file: rock.png, from: 0, to: 1", "for an image, add `solid` and `spacing`"),
        ("file: rock.npy, from: 0, to: 1", "`polygon: {file: NAME.npy}`"),
        ("file: rock.png, from: 0, to: 1, solid: 0", "needs `solid` and `spacing`"),
        ("file: bow.txt, from: 0, to: 1", "bow.txt: the polygon crosses itself"),
    ],
)
def test_a_bad_extrusion_is_refused_with_its_cause(carom, keys, expected):
    Image.fromarray(rock(carom, (9, 9))).save(carom.folder / "rock.png")
    (carom.folder / "bow.txt").write_text("0 0\n4 4\n4 0\n0 4\n")
    assert expected in carom.refusal(**fluid([9, 9, 9], f"extrude: {{{keys}}}"))


# For particles. Each case is a wall, and the distance from its solid, which is 0 inside.
STAR = star(np.random.default_rng(3), 11, [6, 6], 5.5)
# Its corners lie on the faces of the box, across which it goes on.
CHANNEL = np.array([[0, 2], [5, 1], [12, 2], [12, 7], [6, 10], [0, 7]])


def from_voxels(mask, points):
    middles = 2 * np.argwhere(mask)[:, ::-1] + 1
    offsets = (points[..., None, :] - middles + 6) % 12 - 6
    return np.linalg.norm((abs(offsets) - 1).clip(0), axis=-1).min(axis=-1)


def from_star(points):
    return np.where(in_polygon(STAR, points), 0, from_outline(STAR, points))


def from_around_star(points):
    return np.where(in_polygon(STAR, points), from_outline(STAR, points), 0)


def from_around_channel(points):
    three_periods = np.r_[[[-12, 2], [-7, 1]], CHANNEL[:3], [[17, 1], [24, 2], [24, 7], [18, 10]], CHANNEL[3:]]
    three_periods = np.r_[three_periods, [[-6, 10], [-12, 7]]]
    return np.where(in_polygon(three_periods, points), from_outline(three_periods, points), 0)


def walls_for_particles(carom, dimensions):
    mask = rock(carom, [6] * dimensions, 0.25)
    image = "voxels: {file: rock.npy, spacing: 2, solid: 1}"
    whole = f"block: {{min: {[0] * dimensions}, max: {[12] * dimensions}}}"
    prism = f"extrude: {{polygon: {STAR.tolist()}, from: 0, to: 12}}"
    return {
        "voxels": (image, lambda points: from_voxels(mask, points)),
        "hollow voxels": (image.replace("solid: 1", "solid: 0") + ", hollow: true", lambda p: from_voxels(mask, p)),
        "cut by voxels": (f"{whole}, minus: [{{{image}}}]", lambda points: from_voxels(~mask, points)),
        "polygon": (prism, from_star),
        "cut polygon": (f"{prism}, minus: [{{sphere: {{center: {[0] * dimensions}, radius: 0.1}}}}]", from_star),
        "cut by a polygon": (f"{whole}, minus: [{{{prism}}}]", from_around_star),
        "channel": (f"extrude: {{polygon: {CHANNEL.tolist()}, from: 0, to: 12}}, hollow: true", from_around_channel),
    }


DYNAMICS = {
    "events": {"dynamics": "{method: events}"},
    "reflection": {"dynamics": "{method: verlet, dt: 0.005}"},
    "force": {"dynamics": "{method: verlet, dt: 0.001}", "forces": "[{wall: wca, epsilon: 1, sigma: 0.25}]"},
}


@pytest.mark.parametrize("dynamics", DYNAMICS)
@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize(
    "name", ["voxels", "hollow voxels", "cut by voxels", "polygon", "cut polygon", "cut by a polygon", "channel"]
)
def test_particles_bounce_off_and_never_enter(carom, name, dimensions, dynamics):
    wall, distance = walls_for_particles(carom, dimensions)[name]
    results = carom.run(
        box=f"{{size: {[12] * dimensions}}}",
        walls=f"{{rock: {{{wall}}}}}",
        particles="[{random: 20, diameter: 0.5, temperature: 1}]",
        run="[{time: 15}]",
        output="[{trajectory: out.xyz, interval: 0.1}, {thermo: thermo.csv, interval: 5}]",
        **DYNAMICS[dynamics],
    )
    frames = results.frames()
    gaps = distance(np.array([frame.positions[:, :dimensions] for frame in frames]))
    # At 0.2 the force has an energy of 44, which is more than all the particles have together.
    assert (0.2 if dynamics == "force" else 0.25 - 1e-6) < gaps.min() < 0.27
    energy = results.thermo()["total_energy"]
    assert energy == pytest.approx(energy[0], rel=1e-2 if dynamics == "force" else 1e-5)
    if name == "channel":
        assert frames[-1].arrays["map_shift"][:, 0].any()


def test_a_particle_between_two_blocks_of_voxels_is_inside(carom):
    np.save(carom.folder / "rock.npy", [[1, 1], [1, 0]])
    message = carom.refusal(box="{size: [9, 9]}", walls=f"{{rock: {{{ROCK}}}}}", particles="[{positions: [[0.5, 1]]}]")
    assert "particle 0 lies inside the wall 'rock'" in message


def test_both_shapes_are_regions(carom):
    mask = rock(carom, (12, 12))
    for region, holds in [
        (ROCK, lambda points: in_image(mask, points)),
        (f"extrude: {{polygon: {STAR.tolist()}}}", lambda points: in_polygon(STAR, points)),
    ]:
        source = f"[{{lattice: square, cells: [12, 12], density: 1, region: {{{region}}}}}]"
        every = carom.first_frame(particles="[{lattice: square, cells: [12, 12], density: 1}]").positions[:, :2]
        assert np.array_equal(carom.first_frame(particles=source).positions[:, :2], every[holds(every)])


def test_light_is_absorbed_along_its_path_through_both_shapes(carom):
    """A beam that is not scattered follows Beer's law."""
    mask = rock(carom, (8, 9, 10), 0.5)
    for region, depth in [(ROCK, mask[:, 3, 2].sum()), (f"extrude: {{polygon: {ELL}, from: 1, to: 4.5}}", 3.5)]:
        thermo = carom.run(
            box="{size: [10, 9, 8], periodic: false}",
            photons=f"{{medium: {{absorption: 0, scattering: 0}}, regions: {{dye: {{{region}, absorption: 0.2}}}}, "
            "sources: [{position: [2.5, 3.5, 0], direction: [0, 0, 1]}], cells: [10, 9, 8]}",
            dynamics=None,
            run="[{photons: 40000}]",
            output=None,
        ).thermo()
        # Four standard errors of a share of 40,000 photons, at most.
        assert thermo["dye.absorbed"][-1] == pytest.approx(1 - np.exp(-0.2 * depth), abs=0.01)


@needs_mesa
@pytest.mark.parametrize("outline", [f"polygon: {ELL}", "file: ell.npy, spacing: 1, solid: 1"])
def test_an_extrusion_is_drawn_as_its_blocks_are(carom, outline):
    np.save(carom.folder / "ell.npy", in_polygon(np.array(ELL), centres([10, 9])))

    def picture(wall):
        results = carom.run(
            box="{size: [10, 9, 7]}",
            walls=f"{{rock: {{{wall}}}}}",
            particles="[{positions: [[9, 8, 6]]}]",
            view="{labels: false}",
            output="[{image: out.png, size: [160, 120]}]",
        )
        return np.asarray(Image.open(results.folder / "out.png")).astype(int)

    expected = picture(ELL_BLOCKS)
    differing = [
        (abs(picture(wall) - expected).max(axis=-1) > 8).sum()
        for wall in [f"extrude: {{{outline}, from: 1, to: 5}}", "sphere: {center: [1, 1, 1], radius: 0.1}"]
    ]
    assert differing[0] < 0.02 * differing[1]
