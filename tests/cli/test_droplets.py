"""A second phase in scenes: what it conserves, its openings, its outputs and its refusals."""

import launching
import numpy as np
import pytest
from flows import apart, ball, block, fields, last_row, refusal, resumes_to_the_bit, run, scene_file
from PIL import Image
from test_interfaces import ROWS, contour, sphere_through, two_phases


@pytest.mark.slow
@pytest.mark.parametrize("velocity", [[0, 0], [0.02, 0.007]])
def test_a_drop_keeps_its_volume_and_its_radius_for_100000_steps(carom, velocity):
    fluid = two_phases(0.005, ball([16.3, 15.8], 10), 3, velocity=velocity, speed=0.03)
    scene = {"box": {"size": [32, 32]}, "fluid": fluid, "run": [{"steps": 100_000}]}
    results = run(carom, scene)
    thermo, second = results.thermo(), fields(results)["second"]
    assert thermo["second.volume"] == pytest.approx(thermo["second.volume"][0], rel=1e-5)
    assert thermo["fluid_mass"] - 3 * thermo["second.volume"] == pytest.approx(
        1024 - thermo["second.volume"][0], rel=1e-5
    )
    centred = np.roll(second, [16 - round(thermo[f"second.center_{axis}"][-1]) for axis in "yx"], (0, 1))
    assert sphere_through(contour(centred))[1] == pytest.approx(10, rel=0.02)


def random_scene(seed):
    """Drops among solids, under gravity or a flow, at any ratios."""
    rng = np.random.default_rng(seed)
    d = 3 if seed % 10 == 9 else 2
    size = rng.integers(*((32, 56) if d == 2 else (18, 24)), d)
    density = 10 ** rng.uniform(-3, 3)
    viscosity = np.clip(10 ** rng.uniform(-2, 2) / density, 1 / 30, 30)
    thick = 10 ** rng.uniform(-1.5, 0)
    walls = {}
    for k in range(rng.integers(1, 6)):
        center, half = rng.uniform(0.25, 0.8, d) * size, rng.uniform(0.3, 6 if d == 2 else 3, d)
        shape = ball(center, half[0] + 1) if rng.random() < 0.5 else block(center - half, center + half)
        turn = rng.uniform(0, 90) if d == 2 else {"axis": [1, 2, 3], "angle": rng.uniform(0, 90)}
        walls[f"solid{k}"] = shape | {"contact_angle": rng.uniform(20, 160), "rotate": turn}
    walls["y_min"] = {"contact_angle": rng.uniform(20, 160), "slip": bool(rng.random() < 0.3)}
    speed, heavy = 0.1, max(1, density)
    tension = 10 ** rng.uniform(-2.5, -0.5) * heavy
    fluid = two_phases(tension, ball(rng.uniform(0.2, 0.8, d) * size, rng.uniform(8, 16)), density, speed=speed)
    fluid["kinematic_viscosity"] = thick / max(1, viscosity)
    fluid["second"]["kinematic_viscosity"] = fluid["kinematic_viscosity"] * viscosity
    if seed % 2:
        fluid["acceleration"] = list(rng.normal(0, speed**2 / 60, d))
    else:
        walls["x_min"] = {"inflow": [speed / 4, 0, 0][:d], "second": bool(rng.random() < 0.5), "ramp": "min(1, t/100)"}
        walls["x_max"] = {"pressure": 0}
    return {
        "box": {"size": size.tolist(), "periodic": False},
        "walls": walls,
        "fluid": fluid | {"layout": ["dense", "sparse"][seed // 2 % 2]},
        "run": [{"steps": 8000 if d == 2 else 1000}],
    }


@pytest.mark.parametrize("seed", [*range(10), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(10, 100))])
def test_random_geometries_stay_stable(carom, seed):
    results = run(carom, random_scene(seed), warns=True)
    thermo, found = results.thermo(), fields(results)
    step = thermo["time"][-1] / thermo["step"][-1]
    assert thermo["fluid_max_speed"].max() * step < 0.25
    assert 0 <= found["second"].min() <= found["second"].max() <= 1
    if seed % 2:
        assert thermo["second.volume"] == pytest.approx(thermo["second.volume"][0], rel=1e-5)
        assert thermo["fluid_mass"] == pytest.approx(thermo["fluid_mass"][0], rel=1e-5)


@pytest.mark.parametrize("seed", [0, 1, 9])
def test_sparse_storage_gives_the_flow_of_dense(carom, seed):
    scene = random_scene(seed) | {"run": [{"steps": 300}]}
    dense, sparse = (fields(run(carom, scene, f"fluid.layout={each}", warns=True)) for each in ["dense", "sparse"])
    assert apart(sparse["second"], dense["second"]) < 1e-5
    assert apart(sparse["velocity"], dense["velocity"]) < 1e-3


@pytest.mark.parametrize("seed", [0, 3, 9])
def test_two_phases_resume_to_the_bit(carom, seed):
    scene = random_scene(seed) | {"run": [{"steps": 101}, {"steps": 200, "set": {"walls.y_min.contact_angle": 70}}]}
    assert resumes_to_the_bit(carom, scene, 1, 33)


@pytest.mark.parametrize(("seed", "ranks"), [(0, 2), (1, 3), (3, 2), (9, 2)])
def test_ranks_give_the_same_bits_and_droplets(carom, seed, ranks):
    scene = random_scene(seed) | {"run": [{"steps": 150}], "output": [{"droplets": "d.csv", "every": 75}]}
    (carom.folder / scene_file(carom, scene)).rename(carom.folder / "scene.yaml")
    alone, shared = (launching.run(carom, count) for count in [1, ranks])
    assert shared.summary["state_hash"] == alone.summary["state_hash"]
    assert (shared.folder / "d.csv").read_text() == (alone.folder / "d.csv").read_text()


def test_ranks_draw_the_same_interface(carom):
    scene = random_scene(9) | {"run": [{"steps": 5}], "output": [{"image": "drop.png", "size": [200, 200]}]}
    (carom.folder / scene_file(carom, scene | {"view": {"color": "pressure"}})).rename(carom.folder / "scene.yaml")
    alone, shared = (np.asarray(Image.open(launching.run(carom, count).folder / "drop.png")) for count in [1, 2])
    assert np.array_equal(shared, alone)


def test_a_drop_is_drawn_as_a_lit_ball_of_its_radius(carom):
    camera = {"projection": "orthographic", "center": [16, 16, 16], "height": 40, "azimuth": 0, "elevation": 0}
    scene = {
        "box": {"size": [32] * 3},
        "fluid": two_phases(0.001, ball([16] * 3, 11)),
        "run": [{"steps": 0}],
        "output": [{"image": "drop.png", "size": [400, 400]}],
        "view": {"labels": False, "camera": camera},
    }
    picture = np.asarray(Image.open(run(carom, scene).folder / "drop.png").convert("L"), dtype=float)[60:-60, 60:-60]
    assert np.sqrt(np.sum(picture < 200) / np.pi) == pytest.approx(110, rel=0.02)
    assert np.ptp(picture[90:190, 90:190]) > 5


@pytest.mark.parametrize("gravity", [[0, -1e-5], [5e-6, -1e-5]])
def test_a_pool_rests_with_its_hydrostatic_pressure(carom, gravity):
    level = f"{gravity[0]}*(x - 16) + {gravity[1]}*(y - 20.3) > 0"
    angle = np.degrees(np.arctan2(-gravity[1], gravity[0]))
    scene = {
        "box": {"size": [32, 40], "periodic": False},
        "walls": {"x_max": {"contact_angle": angle}, "x_min": {"contact_angle": 180 - angle}},
        "fluid": two_phases(0.1, level, 1000, (0.1, 0.01), acceleration=gravity),
        "run": [{"steps": 3000}],
    }
    results = run(carom, scene)
    found, row = fields(results), last_row(results)
    assert found["pressure"][2, 16] - found["pressure"][-1, 16] == pytest.approx(
        1000 * (1e-5 * 17.8 + gravity[0] / 2), rel=0.01
    )
    assert row["fluid_max_speed"] / np.sqrt(1e-5 * 20) == pytest.approx(0, abs=0.01)
    borne = sum(value for name, value in row.items() if name.endswith("force_y"))
    assert borne == pytest.approx(-1e-5 * row["fluid_mass"], rel=0.01)


def test_an_open_side_bears_the_weight_of_the_first_phase(carom):
    """A bubble rises at first as it would in a closed box, and the liquid beside it does not spill."""
    scene = {
        "box": {"size": [90, 60], "periodic": False},
        "fluid": two_phases(0.001, ball([30, 20], 8), 0.1, (0.05, 0.05), acceleration=[0, -1e-6]),
        "run": [{"steps": 3000}],
    }
    closed, opened = (run(carom, scene, *settings) for settings in [[], ["walls.x_max.pressure=0"]])
    speed = last_row(closed)["second.velocity_y"]
    assert last_row(opened)["second.velocity_y"] == pytest.approx(speed, rel=0.03)
    assert np.abs(fields(opened)["velocity"][:, -1]).max() < 0.1 * speed


def test_a_weightless_drop_pulls_on_its_wall_as_much_as_it_presses(carom):
    scene = {
        "box": {"size": [64, 32], "periodic": [True, False]},
        "walls": {"y_min": {"contact_angle": 70}},
        "fluid": two_phases(0.01, ball([32, -22 * np.cos(np.radians(70))], 22)),
        "run": [{"steps": 6000}],
    }
    row = last_row(run(carom, scene))
    assert (row["y_min.force_y"] + row["y_max.force_y"]) / 0.02 == pytest.approx(0, abs=0.05)


def junction(**keys):
    return {
        "box": {"size": [150, 36], "periodic": False},
        "walls": {
            "chip": {
                "union": [block([0, 0], [150, 16]), block([24, 0], [40, 36])],
                "hollow": True,
                "contact_angle": 180,
            },
            "x_min": {"flow_rate": 0.016},
            "water": {"face": "y_max", "within": block([24, 30], [40, 40]), "flow_rate": 0.008, "second": True},
            "x_max": {"pressure": 0},
        },
        "fluid": two_phases(0.02, "y > 16", viscosities=(0.05, 0.02), speed=0.004),
    } | keys


@pytest.mark.long
def test_a_junction_makes_equal_slugs_of_what_its_port_lets_in(carom):
    outputs = [ROWS | {"interval": 1000}, {"droplets": "drops.csv", "interval": 1000}]
    results = run(carom, junction(run=[{"time": 200000}], output=outputs))
    thermo, drops = results.thermo(), results.thermo("drops.csv")
    assert np.diff(thermo["second.volume"][:15]) == pytest.approx(8, rel=1e-3)
    assert thermo["water.second_flux"][-1] == pytest.approx(-0.008, rel=1e-3)
    free = (drops["center_x"] > 75) & (drops["center_x"] < 115) & (drops["time"] > 100000)
    assert drops["volume"][free] == pytest.approx(drops["volume"][free].mean(), rel=0.05)
    # Garstecki and others, Lab Chip 6, 437 (2006): a slug is longer than its channel is wide by about the rates' ratio.
    assert 1 < drops["volume"][free].mean() / 16**2 < 2.5
    assert thermo["x_max.second_flux"].max() > 0.01


@pytest.mark.parametrize("d", [2, 3])
def test_droplets_are_counted_and_measured_across_periodic_faces(carom, d):
    centers, radii = np.array([[1, 39, 12], [22, 18, 10], [22, 37, 23]])[:, :d], np.array([9, 8, 6.5])
    fluid = two_phases(0.001, {"union": list(map(ball, centers.tolist(), radii))}, velocity=[0.001, 0, 0][:d])
    scene = {
        "box": {"size": [40, 40, 24][:d]},
        "fluid": fluid,
        "run": [{"steps": 0}],
        "output": [{"droplets": "d.csv"}],
    }
    drops = run(carom, scene, warns=True).thermo("d.csv")
    assert list(drops["count"]) == [3, 3, 3]
    assert drops["diameter"] == pytest.approx(2 * radii, rel=0.01)
    assert np.transpose([drops[f"center_{axis}"] for axis in "xyz"[:d]]) == pytest.approx(centers, abs=0.1)
    assert drops["velocity_x"] == pytest.approx(0.001, rel=1e-4)


def test_a_second_phase_starts_from_an_array_or_an_earlier_run(carom):
    scene = {"box": {"size": [32, 32]}, "fluid": two_phases(0.005, ball([16, 16], 10), 5), "run": [{"steps": 100}]}
    first = run(carom, scene)
    want = fields(first)
    np.save(carom.folder / "drop.npy", want["second"])
    for settings in [["initial={file: drop.npy}"], ["initial=null"]]:
        more = [f"fluid.from={first.folder}/checkpoint.h5"] * (settings == ["initial=null"])
        got = fields(run(carom, scene, *(f"fluid.second.{each}" for each in settings), *more, "run=[{steps: 0}]"))
        assert got["second"] == pytest.approx(want["second"], abs=0.01)
        assert np.ptp(got["pressure"][16, [0, 16]]) == pytest.approx(0.005 / 10, rel=0.2)


DROP = {"box": {"size": [32, 32], "periodic": False}, "fluid": two_phases(0.005, ball([16, 16], 10))}


def test_check_gives_the_numbers_of_the_interface(carom):
    settings = ["--set=fluid.acceleration=[0, -1e-6]", "--set=fluid.second.density=3"]
    said = carom("check", scene_file(carom, DROP), *settings).stdout
    assert "over a length of 20: capillary number 0.02, Weber number 0.012, Bond number 0.16" in said
    assert "drops and films under 6 across are not resolved" in said


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["fluid.second.initial.sphere.radius=2"], "only 4 cells across here"),
        (["fluid.second.initial.sphere.radius=2"], "use a spacing of 0.25 or less"),
        (["fluid.second.initial=(x - 9)^2 + (y - 9)^2 < 3"], "which dissolves"),
        (["fluid.second.initial=x"], "keep it from 0 to 1"),
        (["fluid.second.initial.sphere.center=[100, 0]"], "holds no fluid"),
        (["fluid.second.density=1e4"], "differ by over 2000 times"),
        (["fluid.second.kinematic_viscosity=1e4"], "differ by over 10000 times"),
        (["fluid.density=null"], "the first phase needs a density too"),
        (["fluid.speed=null", "fluid.dt=5"], "the surface tension would be unstable"),
        (["fluid.storage=half"], "does not go with a second phase"),
        (["walls.y_min.contact_angle=1.57"], "give it in degrees"),
        (["walls.y_min.second=true"], "says what comes in"),
        (["fluid.second=null", "walls.y_min.contact_angle=60"], "add `fluid.second`"),
        (["fluid.second=null", "output=[{droplets: d.csv}]"], "add `fluid.second`"),
    ],
)
def test_what_two_phases_cannot_do_is_refused(carom, settings, words):
    assert words in refusal(carom, DROP, *settings)
