"""Forces from formulas that are compiled, against the built-in ones and against sums by NumPy."""

import launching
import numpy as np
import pytest

LJ = "define: {s: (d1 + d2)/2}, energy: 4*((s/r)^12 - (s/r)^6)"
LIQUID = {"particles": "[{lattice: fcc, cells: [5, 5, 5], density: 0.8442, temperature: 1.44}]"}
CHAINS = {"box": "{size: [11, 11, 11]}", "particles": "[{chains: 30, length: 10, temperature: 1}]"}
SOFT = "{pair: dpd, a: 10, gamma: 0, temperature: 1, cutoff: 1}"
NPT = "{method: verlet, dt: 0.002, barostat: {pressure: 2, tau: 0.3}}"
SPELT = {
    "lj": (
        LIQUID,
        "{pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5, shift: force}",
        f"{{pair: formula, {LJ}, cutoff: 2.5, shift: force}}",
    ),
    "lj under a barostat": (
        LIQUID | {"dynamics": NPT},
        "{pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5, shift: energy}",
        f"{{pair: formula, {LJ}, cutoff: 2.5, shift: energy}}",
    ),
    "trap": (
        LIQUID,
        "{trap: {k: 0.3, center: [4.2, 4.2, 4.2]}}, {force: [sin(t), 0, 0]}",
        "{potential: 0.15*((x - 4.2)^2 + (y - 4.2)^2 + (z - 4.2)^2) - sin(t)*x}",
    ),
    "chains": (
        CHAINS,
        f"{SOFT}, {{bond: fene, k: 30, r_max: 1.5}}, {{angle: cosine, k: 2}}",
        f"{SOFT}, {{bond: formula, energy: -33.75*log(1 - (r/1.5)^2)}}, {{angle: formula, energy: 2*(1 + cos(theta))}}",
    ),
    "exclusions": (
        CHAINS,
        "{bond: harmonic, k: 50, r0: 1}, {pair: morse, depth: 1, alpha: 1, r0: 1, cutoff: 3, exclude: [bonds]}, "
        + SOFT,
        "{bond: harmonic, k: 20, r0: 1}, {bond: formula, energy: 15*(r - 1)^2}, "
        "{pair: formula, define: {e: exp(1 - r)}, energy: e*(e - 2), cutoff: 3, exclude: [bonds]}, " + SOFT,
    ),
}


@pytest.mark.parametrize("name", SPELT)
def test_a_formula_agrees_with_the_built_in_force(carom, name):
    keys, built_in, spelt = SPELT[name]
    if name == "trap":
        keys = keys | {
            "box": "{size: [8.4, 8.4, 8.4]}",
            "particles": "[{random: 100, temperature: 0.001, region: {sphere: {center: [4.2, 4.2, 4.2], radius: 4}}}]",
        }
    if name == "chains":
        # Only a built-in stiffness shapes the walks.
        start = carom.run(**keys, output="[{checkpoint: start.h5}]").folder / "start.h5"
        keys = keys | {"particles": f"[{{file: {start}}}]"}
    theirs, ours = (carom.run(**keys, forces=f"[{forces}]", run="[{steps: 20}]") for forces in (built_in, spelt))
    for column in ("potential_energy", "kinetic_energy", "pressure", "pressure_xy"):
        scale = abs(theirs.thermo()["pressure" if "_xy" in column else column]).max()
        assert ours.thermo()[column] == pytest.approx(theirs.thermo()[column], abs=1e-5 * scale)
    velocities = theirs.frames()[-1].arrays["velo"]
    assert ours.frames()[-1].arrays["velo"] == pytest.approx(velocities, abs=1e-5 * abs(velocities).max())


def first_forces(results, dt):
    """Of particles that start at rest, and take one short step."""
    first, last = results.frames()
    return first, last.arrays["velo"] * first.get_masses()[:, None] / dt


@pytest.mark.parametrize(
    ("seed", "length", "energy", "charge"), [(0, 1, 1, 1), (1, 1, 1, 1), (2, 1e-9, 4e-21, 1.6e-19)]
)
def test_pairs_read_diameters_charges_and_the_time_in_any_units(carom, seed, length, energy, charge):
    rng = np.random.default_rng(seed)
    size, dt = rng.uniform(6, 9, 3) * length, 1e-6 * length / np.sqrt(energy)
    sources = [
        f"{{random: 40, type: {name}, charge: {q * charge}, diameter: {{uniform: [{0.5 * length}, {length}]}}}}"
        for name, q in (("A", rng.uniform(0.5, 2)), ("B", -1))
    ]
    entry = f"pair: formula, cutoff: {2.9 * length}, energy: {energy}*(1 + t)*"
    screened = f"q1*q2/{charge}^2*exp(-r/(d1 + d2))"
    results = carom.run(
        seed=seed,
        box=f"{{size: {size.tolist()}}}",
        types="{A: {}, B: {}}",
        particles=f"[{', '.join(sources)}]",
        forces=f"[{{{entry}{screened}}}, {{{entry}exp(-r/d1), between: [B, A]}}]",
        dynamics=f"{{method: verlet, dt: {dt}}}",
        run="[{steps: 1}]",
    )
    frame, forces = first_forces(results, dt)
    d, q = 2 * frame.arrays["radius"], frame.get_charges() / charge
    apart = frame.positions[:, None] - frame.positions
    apart -= size * np.round(apart / size)
    r = np.linalg.norm(apart, axis=2) + np.eye(80) * 9 * length
    is_alike = np.outer(q, q) > 0
    reach = np.where(is_alike, d[:, None] + d, np.where(q[:, None] < 0, d[:, None], d))
    energies = energy * np.where(is_alike, np.outer(q, q), 1) * np.exp(-r / reach) * (r < 2.9 * length)
    exact = ((energies / reach / r)[..., None] * apart).sum(axis=1)
    assert results.thermo()["potential_energy"][0] == pytest.approx(energies.sum() / 2, rel=1e-5, abs=0)
    assert forces == pytest.approx(exact, abs=1e-5 * abs(exact).max())


def test_a_force_reads_each_particle_and_keeps_to_its_type(carom):
    results = carom.run(
        box="{size: [30, 20], origin: [-10, 1000]}",
        types="{A: {mass: 2, charge: 3}, B: {diameter: 0.5}}",
        particles="[{random: 37, type: A}, {random: 20, type: B}]",
        forces="[{force: [charge*sin(y), mass*x]}, {potential: diameter*x*y, type: B}]",
        dynamics="{method: verlet, dt: 1e-6}",
        run="[{steps: 1}]",
    )
    frame, forces = first_forces(results, 1e-6)
    (x, y, _), is_a = frame.positions.T, frame.get_masses() == 2
    exact = np.where(is_a, [3 * np.sin(y), 2 * x], [-0.5 * y, x - 0.5 * x]).T
    assert forces[:, :2] == pytest.approx(exact, rel=1e-5, abs=1e-5)


def test_random_forces_and_velocities_differ_by_particle_axis_and_step(carom):
    keys = {"box": "{size: [100, 100]}", "dynamics": "{method: verlet, dt: 0.01}"}
    start, end = carom.run(
        **keys,
        particles="[{random: 4000, diameter: 0, velocity: [2*normal(), random()]}]",
        forces="[{force: [normal(), 0]}]",
        run="[{steps: 400}]",
    ).frames()
    u, v, _ = start.arrays["velo"].T
    kicks = end.arrays["velo"][:, 0] - u
    assert [u.std() / 2, v.mean() * 2, kicks.std() / (0.01 * 20)] == pytest.approx([1, 1, 1], abs=0.05)
    assert abs(np.corrcoef([u, v, kicks]) - np.eye(3)).max() < 0.065


MIXED = f"""parameters: {{n: 60}}
box: {{size: [14, 9, 9]}}
particles: [{{chains: 40, length: 8, temperature: 1, charge: 0.5}}]
forces:
  - {{pair: formula, energy: q1*q2*exp(-r*(1 + t)), cutoff: 2, exclude: [bonds]}}
  - {{bond: formula, energy: 20*(r - 1)^2}}
  - {{angle: formula, energy: (theta - 2)^2}}
  - {{force: [sin(2*pi*y/9 + t), 0, normal()]}}
  - {SOFT}
dynamics: {{method: verlet, dt: 0.005}}
run: [{{steps: n}}]
"""


def test_compiled_forces_resume_with_the_same_bits(carom):
    launching.write_scene(carom, MIXED)
    whole = launching.run(carom, 1)
    launching.run(carom, 1, "n=23", folder="parts")
    assert launching.run(carom, 1, folder="parts").summary["state_hash"] == whole.summary["state_hash"]


@pytest.mark.slow
def test_compiled_forces_act_among_ranks(carom):
    launching.write_scene(carom, MIXED)
    alone, shared = (launching.run(carom, ranks).thermo() for ranks in (1, 2))
    for column in ("potential_energy", "kinetic_energy", "pressure"):
        assert shared[column] == pytest.approx(alone[column], rel=1e-4)


def test_a_bond_past_the_end_of_its_formula_ends_the_run(carom):
    results = carom.run(**CHAINS, forces="[{bond: formula, energy: -log(1 - (r/0.5)^2)}]", run="[{steps: 5}]", status=1)
    assert "not finite" in results.summary["error"]


@pytest.mark.parametrize(
    ("force", "words"),
    [
        ("{pair: formula, energy: d1/r, cutoff: 2}", "make it symmetric"),
        ("{potential: x*normal()}", "an energy cannot be random"),
        ("{potential: r^2}", "'r' has no meaning here"),
        ("{force: [x, 0]}", "needs 3 entries"),
        ("{gravity: [x, 0, 0]}", "cannot depend on 'x'"),
        ("{pair: lj, epsilon: random(), sigma: 1, cutoff: 2}", "cannot be random"),
    ],
)
def test_a_bad_formula_is_refused(carom, force, words):
    assert words in carom.refusal(**LIQUID, forces=f"[{force}]")


def test_a_fluid_starts_from_random_fields(carom):
    results = carom.run(
        dynamics=None,
        box="{size: [64, 64]}",
        fluid="{cells: [64, 64], kinematic_viscosity: 0.1, dt: 1, velocity: [0.01*normal(), 0.01*normal()], "
        "scalars: {c: {diffusivity: 0.1, initial: random()}}}",
        output="[{probe: line.csv, line: {from: [0.5, 0.5], to: [63.5, 63.5], count: 64}}]",
    )
    line = results.thermo("line.csv")
    assert line["c"].std() == pytest.approx(12**-0.5, rel=0.3)
    assert [line["velocity_x"].std(), line["velocity_y"].std()] == pytest.approx([0.01, 0.01], rel=0.3)
    assert abs(np.corrcoef([line["c"], line["velocity_x"], line["velocity_y"]]) - np.eye(3)).max() < 0.5


@pytest.mark.parametrize(
    ("force", "warning"),
    [
        ("potential: x^2", "jumps at the periodic faces x = 0 and 8"),
        ("potential: (x - 4)^2 + cos(pi*y) - 3*y", ""),
        ("pair: formula, energy: q1*q2/r, cutoff: 2", "uses charges, and all are 0"),
    ],
)
def test_a_formula_that_cannot_be_meant_gets_a_warning(carom, force, warning):
    scene = carom.scene(box="{size: [8, 8, 8]}", particles="[{random: 5}]", forces=f"[{{{force}}}]")
    told = carom("check", scene).stderr
    assert warning in told
    assert bool(told) == bool(warning)
