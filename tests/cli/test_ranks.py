"""Several ranks give what one gives."""

import h5py
import numpy as np
import pytest
from killing import SCENES, outcome
from launching import run, write_scene
from PIL import Image

COUNTS = (2, 3, 4, 8)
FIELDS = """
run: [{steps: 60}]
output: [{thermo: thermo.csv, every: 20}, {fields: flow.pvd, every: 30}, {probe: probe.csv, points: POINTS, every: 30}]
"""
FIELDS_2D = FIELDS.replace("POINTS", "[[3, 0.1], [7.2, 9.4], [11, 14.5], [5, 28.9]]")
FIELDS_3D = FIELDS.replace("POINTS", "[[3, 4, 0.1], [7.2, 5, 9.4], [2, 0.2, 14.5], [5, 6, 28.9]]")
FLOWS = {
    "periodic": """
box: {size: [13, 11, 29]}
fluid: {spacing: 1, kinematic_viscosity: 0.05, dt: 1, velocity: [0.03*sin(z), 0.02*cos(x), 0.04*sin(y)]}"""
    + FIELDS_3D,
    "obstacles in half": """
box: {size: [37, 12, 29], periodic: [false, false, true]}
walls:
  x_min: {inflow: ["0.04*(1 + 0.3*sin(z))", 0, 0]}
  x_max: {pressure: 0}
  y_max: {slip: true}
  ball: {sphere: {center: [12, 6.2, 1.3], radius: 4.1}}
  roller: {cylinder: {center: [24, 0, 14.6], axis: [0, 1, 0], radius: 3.3}, angular_velocity: [0, 0.01, 0]}
fluid: {spacing: 1, kinematic_viscosity: 0.02, dt: 1, storage: half, smagorinsky: 0.1}"""
    + FIELDS_3D,
    "flow across the cuts": """
box: {size: [14, 13, 29], periodic: false}
walls:
  z_min: {inflow: [0, 0, 0.03], ramp: "min(1, t/20)", scalars: {dye: x < 7}}
  z_max: {pressure: 0}
  ball: {sphere: {center: [7, 6.2, 10.4], radius: 3.2}, slip: true}
fluid: {spacing: 1, kinematic_viscosity: 0.1, dt: 1, scalars: {dye: {diffusivity: 0.01, initial: 0}}}"""
    + FIELDS_3D,
    "fluctuating": """
box: {size: [9, 10, 29], periodic: [true, false, true]}
walls: {y_min: {slip: true}, ball: {sphere: {center: [4, 5, 28], radius: 2.6}}}
fluid: {spacing: 1, kinematic_viscosity: 0.1, dt: 1, kT: 1e-4}"""
    + FIELDS_3D,
    "buoyant in half": """
box: {size: [21, 29], periodic: [false, true]}
walls: {x_min: {scalars: {T: 1}}, post: {sphere: {center: [10, 0.7], radius: 3.4}, scalars: {T: 0}}}
fluid:
  spacing: 1
  kinematic_viscosity: 0.1
  dt: 1
  storage: half
  scalars:
    T: {diffusivity: 0.3, initial: 0.5, buoyancy: [0, 1e-3], reference: 0.5}
    salt: {diffusivity: 0.01, initial: y < 11}"""
    + FIELDS_2D,
    "a chip with ports, in sparse storage": """
box: {size: [20, 10, 29], periodic: false}
walls:
  pump: {face: y_max, within: {sphere: {center: [7, 10, 4], radius: 3.1}}, flow_rate: 0.1, scalars: {A: 1}}
  drain: {face: y_min, within: {sphere: {center: [7, 0, 23], radius: 3.3}}, pressure: 0}
  z_min: {scalars: {T: {flux: 0.01}}}
  chip:
    hollow: true
    union: [{block: {min: [3.2, -1, -1], max: [10.4, 11, 28]}}, {sphere: {center: [12, 5, 6], radius: 5}}]
  fin: {cylinder: {center: [5, 0, 14.6], axis: [0, 1, 0], radius: 2.3}, diffusivity: {T: 0.2}}
fluid:
  spacing: 1
  kinematic_viscosity: 0.1*(1 + T)/(1 + 10*shear_rate)
  dt: 1
  scalars: {A: {diffusivity: 0.01, source: -0.01*A}, T: {diffusivity: 0.05, source: 0.01*A}}"""
    + FIELDS_3D,
    "accelerated": """
box: {size: [12, 29], periodic: false}
walls:
  y_min: {flow_rate: 0.01, scalars: {c: x < 5}}
  y_max: {pressure: 0}
  post: {sphere: {center: [4, 14], radius: 2.6}}
fluid: {spacing: 1, kinematic_viscosity: 0.1, dt: 1, layout: sparse, scalars: {c: {diffusivity: 0.001}}}"""
    + FIELDS_2D.replace("steps: 60", "steps: 20000, until: {steady: 1e-3}").replace("every: 30", "every: 900"),
    "pockets": """
box: {size: [31, 29], periodic: false}
walls:
  y_min: {pressure: 0}
  hook: {block: {min: [8.3, -1], max: [9.6, 23.2]}, rotate: 1}
  floor: {block: {min: [9, 1.7], max: [32, 3.3]}}
  drum: {sphere: {center: [22.2, 14.1], radius: 7.3}, shell: true, angular_velocity: 0.004}
fluid: {spacing: 1, kinematic_viscosity: 0.1, dt: 1}"""
    + FIELDS_2D,
    "cavity": """
box: {size: [23, 29], periodic: false}
walls: {y_max: {velocity: [0.05, 0]}}
fluid: {spacing: 1, kinematic_viscosity: 0.02, dt: 1, kT: 1e-5}"""
    + FIELDS_2D,
}


def assert_rows_agree(results, alone, tolerance, columns=None):
    ours, theirs = results.thermo(), alone.thermo()
    assert ours.keys() == theirs.keys()
    for column in columns or theirs:
        scale = np.abs(theirs[column]).max()
        np.testing.assert_allclose(
            ours[column], theirs[column], rtol=0, atol=tolerance * scale + 1e-12, equal_nan=False, err_msg=column
        )


def files_of(results):
    return {name: text for name, text in outcome(results.folder).items() if name not in ("summary", "thermo.csv")}


@pytest.mark.long
@pytest.mark.parametrize("name", FLOWS)
def test_a_fluid_has_the_same_bits_on_any_number_of_ranks(carom, name):
    write_scene(carom, FLOWS[name])
    alone = run(carom, 1)
    assert alone.thermo()["fluid_kinetic_energy"][-1] > 0
    for ranks in COUNTS:
        shared = run(carom, ranks)
        assert shared.summary["state_hash"] == alone.summary["state_hash"]
        assert files_of(shared) == files_of(alone)
        assert shared.summary["warnings"] == alone.summary["warnings"]
        assert_rows_agree(shared, alone, 1e-9)


HUNDRED_STEPS = "\nrun: [{steps: 100}]\noutput: [{thermo: thermo.csv, every: 50}]\n"
MELT = """
particles: [{lattice: fcc, cells: [7, 6, 11], density: 0.8442, temperature: 1.44}]
forces: [{pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5, shift: force}]
dynamics: {method: verlet, dt: 0.005}"""
PARTICLES = {
    "melt": MELT,
    "polymers": """
box: {size: [13, 14, 17]}
particles: [{chains: 37, length: 21, bond_length: 0.97, temperature: 1}]
forces: [{pair: wca, epsilon: 1, sigma: 1}, {bond: fene, k: 30, r_max: 1.5}, {angle: cosine, k: 1}]
dynamics: {method: verlet, dt: 0.002, max_force: 50, thermostat: {method: langevin, temperature: 1, tau: 0.1}}""",
    "dpd": """
box: {size: [7, 8, 9], tilt: [0.2, 0.1, -0.15]}
particles: [{random: 1511, diameter: 0, temperature: 1}]
forces: [{pair: dpd, a: 25, gamma: 4.5, temperature: 1, cutoff: 1}]
dynamics: {method: verlet, dt: 0.01}""",
    "grains": """
box: {size: [9, 11, 13], periodic: [true, true, false]}
types: {A: {density: 1}}
particles:
  - {random: 7, diameter: 2.6, speed: 1}
  - {random: 503, diameter: {uniform: [0.8, 1.1]}, speed: 3, angular_velocity: [0, 2, 0]}
forces: [{gravity: [1, 0, -5]}, {contact: hertz, young: 1e3, restitution: 0.5, friction: 0.5, rolling_friction: 0.1}]
dynamics: {method: verlet, dt: 0.002}""",
    "barostat": MELT.replace(
        "dt: 0.005",
        "dt: 0.004, thermostat: {method: nose_hoover, temperature: 1, tau: 0.2}, barostat: {pressure: 3, tau: 0.5}",
    ),
    "bussi in a plane": """
box: {periodic: [false, true]}
particles: [{lattice: square, cells: [19, 31], density: 0.6, temperature: 1}]
forces: [{pair: wca, epsilon: 1, sigma: 1}]
dynamics: {method: verlet, dt: 0.004, thermostat: {method: bussi, temperature: 2, tau: 0.1}}""",
    "charges in a closed box": """
box: {periodic: false}
particles: [{lattice: sc, cells: [7, 6, 9], density: 0.3, charge: 1, temperature: 1}]
forces: [{pair: coulomb, strength: 0.2}]
dynamics: {method: verlet, dt: 0.005}""",
    "clumps": """
box: {size: [11, 12, 13], periodic: [true, true, false]}
particles: [{molecules: 90, template: {positions: [[0, 0, 0], [0.6, 0, 0], [0.6, 0.6, 0]]}, rigid: true, speed: 3}]
forces: [{gravity: [1, 0, -5]}, {contact: hertz, young: 1e3, restitution: 0.5, friction: 0.5}]
dynamics: {method: verlet, dt: 0.002}""",
    "springs alone": """
box: {size: [30, 30, 30]}
particles: [{chains: 11, length: 30, bond_length: 2, temperature: 1}]
forces: [{bond: harmonic, k: 1, r0: 0}, {angle: harmonic, k: 0.1, theta0: 120}]
dynamics: {method: verlet, dt: 0.02}""",
}


@pytest.mark.long
@pytest.mark.parametrize("name", PARTICLES)
def test_energies_agree_after_a_hundred_steps(carom, name):
    write_scene(carom, PARTICLES[name] + HUNDRED_STEPS)
    alone = run(carom, 1)
    for ranks in COUNTS:
        shared = run(carom, ranks)
        for column in ("kinetic_energy", "potential_energy", "volume", "particles"):
            assert shared.thermo()[column] == pytest.approx(alone.thermo()[column], rel=1e-5), (ranks, column)
    assert run(carom, COUNTS[-1]).summary["state_hash"] == shared.summary["state_hash"]


# A run must be short if rounding is not to grow, and chains then need room to part in.
SHORT_RUNS = {
    "points": ["box.size=[10, 8, 11]"],
    "polymers": ["box.size=[14, 14, 14]", "particles.0.chains=6", "run.0.steps=90"],
}


@pytest.mark.long
@pytest.mark.parametrize(
    "name",
    [
        "stepping",
        "ions",
        "plasma",
        "grains",
        "polymers",
        "quench",
        "noisy",
        "tracers",
        "points",
        "sheared",
        "powder",
        "growing",
    ],
)
def test_stages_sources_and_curves_follow_those_of_one_rank(carom, name):
    write_scene(carom, SCENES[name])
    size = ["legs=10", *SHORT_RUNS.get(name, [])]
    alone, shared = run(carom, 1, *size), run(carom, 3, *size)
    assert_rows_agree(shared, alone, 2e-4, [column for column in alone.thermo() if "momentum" not in column])
    assert files_of(shared).keys() == files_of(alone).keys()
    for ours, theirs in zip(shared.frames(), alone.frames(), strict=True):
        assert np.array_equal(ours.arrays["radius"], theirs.arrays["radius"])
        way = ours.cell.scaled_positions(ours.positions - theirs.positions)
        assert np.abs(way - np.round(way)).max() < 1e-3


CURVES = """
run: [{steps: 0}]
output:
  - {trajectory: out.gsd}
  - {trajectory: out.xyz}
  - {trajectory: out.lammpstrj}
  - {trajectory: out.data}
  - {rdf: rdf.csv, r_max: 4, bins: 50}
  - {profile: profile.csv, axis: y, bins: 7}
  - {histogram: speeds.csv, of: speed, range: [0, 5]}
"""
MIXTURE = """
box: {size: [12, 13, 14]}
types: {A: {}, B: {mass: 2}}
particles:
  - {lattice: bcc, density: 0.4, type: {A: 3, B: 1}, diameter: {uniform: [0.8, 1]}, speed: 2,
     region: {sphere: {center: [5, 6, 4], radius: 5}}}
dynamics: {method: verlet, dt: 0.005}"""


@pytest.mark.long
@pytest.mark.parametrize(
    "scene", [PARTICLES["polymers"], PARTICLES["grains"], MIXTURE], ids=["chains", "grains", "lattice"]
)
def test_the_files_of_one_state_are_the_same_to_the_byte(carom, scene):
    write_scene(carom, scene + CURVES)
    alone = run(carom, 1)
    for ranks in (3, 8):
        shared = run(carom, ranks)
        assert files_of(shared) == files_of(alone)
        assert shared.summary["state_hash"] == alone.summary["state_hash"]


@pytest.mark.long
@pytest.mark.parametrize("name", ["obstacles in half", "flow across the cuts", "polymers", "grains", "tracers"])
def test_pictures_show_the_whole_system(carom, name):
    write_scene(carom, FLOWS.get(name) or (PARTICLES[name] + HUNDRED_STEPS if name in PARTICLES else SCENES[name]))
    outputs = "output=[{image: last.png, size: [200, 150]}, {video: film.mp4, every: 20, size: [64, 48]}]"
    settings = [outputs, *["legs=10", "view={trails: true}"] * (name == "tracers")]
    alone, shared = run(carom, 1, *settings), run(carom, 3, *settings)
    theirs, ours = (np.asarray(Image.open(each.folder / "last.png"), float) for each in (alone, shared))
    assert theirs.std() > 20
    # The range of a colour bar comes from a sample of the particles, which lie in another order.
    assert np.abs(ours - theirs).mean() <= (0 if name in FLOWS else 0.5)
    assert (shared.folder / "film.mp4").stat().st_size > 1000


@pytest.mark.parametrize(
    ("name", "view"),
    [
        ("grains", "{force_chains: true, range: [0, 100]}"),
        ("grains", "{color: spin + force + coordination, range: [0, 10], hide: order > 0.4, arrows: 100}"),
        ("polymers", "{color: molecule, hide: id > 400}"),
    ],
)
def test_pictures_show_what_is_measured_of_the_whole_system(carom, name, view):
    write_scene(carom, PARTICLES[name] + HUNDRED_STEPS)
    settings = ["output=[{image: last.png, size: [200, 150]}]", f"view={view}"]
    theirs, ours = (np.asarray(Image.open(run(carom, n, *settings).folder / "last.png"), float) for n in (1, 3))
    assert theirs.std() > 20
    assert np.abs(ours - theirs).mean() <= 0.5


@pytest.mark.long
def test_no_particle_is_lost_or_doubled_in_a_long_run(carom):
    """A drop falls through the cuts, which must follow it. Each particle is known by its diameter."""
    write_scene(
        carom,
        """
box: {size: [9, 9, 40], periodic: [true, true, false]}
particles:
  - {lattice: sc, density: 0.7, diameter: {uniform: [0.9, 1]}, temperature: 2,
     region: {block: {min: [0, 0, 29], max: [9, 9, 39]}}}
forces: [{pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5, shift: force}, {gravity: [0, 0, -0.1]}]
dynamics: {method: verlet, dt: 0.004}
run: [{steps: 8000}]
output: [{thermo: thermo.csv, every: 100}, {trajectory: out.xyz, every: 4000}, {msd: msd.csv, every: 2000}]""",
    )
    results = run(carom, 4)
    first, *later = results.frames()
    assert len(set(first.arrays["radius"])) == len(first) > 400
    assert all(np.array_equal(frame.arrays["radius"], first.arrays["radius"]) for frame in later)
    thermo = results.thermo()
    assert set(thermo["particles"]) == {len(first)}
    assert np.ptp(thermo["total_energy"]) < 2e-3 * thermo["kinetic_energy"].mean()
    start, end = (frame.positions + frame.arrays["map_shift"] @ frame.cell for frame in (first, later[-1]))
    assert np.mean(start[:, 2] - end[:, 2]) > 10
    longest_lag = np.loadtxt(results.folder / "msd.csv", delimiter=",", skiprows=1)[-1]
    assert longest_lag == pytest.approx([32, np.mean(np.sum((end - start) ** 2, axis=1))], rel=1e-9)


def test_ranks_may_have_no_particles(carom):
    write_scene(
        carom,
        """
box: {size: [8, 8, 8]}
particles: [{positions: [[1, 1, 1], [2.2, 1, 1], [1, 1.5, 7.9]], velocities: [[9, 5, 3], [8, 5, 3], [9, 5, 4]]}]
forces: [{pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5, shift: force}]
dynamics: {method: verlet, dt: 0.002, thermostat: {method: nose_hoover, temperature: 1, tau: 5}}
run: [{steps: 500}]
output: [{thermo: thermo.csv, every: 50}, {trajectory: out.gsd, every: 250}, {msd: msd.csv, every: 100}]""",
    )
    assert_rows_agree(run(carom, 8), run(carom, 1), 1e-4, ["potential_energy", "kinetic_energy", "particles"])


@pytest.mark.slow
def test_points_and_fluid_keep_their_momentum_across_the_cuts(carom):
    write_scene(
        carom,
        """
box: {size: [8, 9, 25]}
particles: [{random: 300, diameter: 0, speed: 0.05, velocity: [0.01, 0, 0.08]}]
dynamics: {method: verlet, dt: 0.5}
fluid: {spacing: 1, kinematic_viscosity: 0.1, dt: 1, velocity: [0, 0, 0.03], coupling: {method: point, drag: 0.05}}
run: [{steps: 400}]
output: [{thermo: thermo.csv, every: 50}]""",
    )
    alone = run(carom, 1)
    for ranks in (2, 8):
        shared = run(carom, ranks)
        thermo = shared.thermo()
        assert thermo["momentum_z"][-1] < 0.6 * thermo["momentum_z"][0]
        total = thermo["momentum_z"] + thermo["fluid_momentum_z"]
        assert np.ptp(total) < 1e-5 * total[0]
        assert_rows_agree(shared, alone, 1e-5, ["kinetic_energy", "fluid_kinetic_energy"])


@pytest.mark.slow
def test_ranks_choose_the_same_step_and_find_the_same_steady_state(carom):
    write_scene(
        carom,
        """box: {size: [40, 16], periodic: false}
walls:
  x_min: {inflow: [0.01, 0], scalars: {T: 1}}
  x_max: {pressure: 0}
  post: {sphere: {center: [14, 7.3], radius: 4}}
fluid:
  spacing: 1
  kinematic_viscosity: 0.1
  speed: 0.03
  scalars: {T: {diffusivity: 0.1, initial: y/17, buoyancy: [0, 1e-5]}}
run: [{time: 200}, {time: 1e5, until: {steady: 1e-3}}]""",
    )
    alone, shared = (run(carom, ranks).summary for ranks in [1, 2])
    assert [stage["steps"] for stage in alone["stages"]] == [stage["steps"] for stage in shared["stages"]]
    assert alone["stages"][1]["time"] < 1e5
    assert alone["state_hash"] == shared["state_hash"]


def test_a_slow_flow_takes_its_incremental_steps_alike_on_ranks_and_after_a_resume(carom):
    write_scene(
        carom,
        """
box: {size: [13, 16]}
walls: {post: {sphere: {center: [6.2, 8.3], radius: 4.1}}}
fluid: {spacing: 1, kinematic_viscosity: 0.02, dt: 1, acceleration: [1e-6, 2e-6]}
run: [{steps: 9400}]""",
    )
    run(carom, 2, "run.0.steps=7500", folder="resumed")
    run(carom, 1, "run.0.steps=8300", folder="resumed")
    assert run(carom, 2, folder="resumed").summary["state_hash"] == run(carom, 1).summary["state_hash"]
    with h5py.File(carom.folder / "resumed/checkpoint.h5") as file:
        assert file["fluid.is_incremental"][0]
