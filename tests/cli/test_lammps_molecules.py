"""LAMMPS as the judge of charges, dihedrals, special pairs, mixing, rigid bodies and a data file's coefficients."""

import shutil

import numpy as np
import pytest
from test_lammps_potentials import ROW, SIDE, assert_agree, evaluate, header, lammps, section

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("lmp"), reason="LAMMPS is not installed")]


def molecules(length=2 * ROW, coefficients=""):
    """Charged chains across the faces. A bond closes each one's first bend, so that paths meet in a ring. They meander,
    because LAMMPS corrects no special pair that lies beyond its cutoff."""
    rng = np.random.default_rng(3)
    sites = [[x, 2 * rows + (y + x) % 2, z] for z, rows, x, y in np.ndindex(ROW, ROW // 2, ROW, 2)]
    positions = (np.array(sites) + 2.5) * SIDE / ROW + rng.integers(-128, 128, (ROW**3, 3)) / 1024
    charges = rng.integers(-64, 64, ROW**3) / 64
    charges[-1] -= charges.sum()
    atoms = [
        [1 + k // length, 1 + k % 3, charges[k], *r % SIDE, *(r // SIDE).astype(int)] for k, r in enumerate(positions)
    ]
    near = [{j for j in (k - 1, k + 1) if j // length == k // length} for k in range(ROW**3)]
    for first in range(0, ROW**3 if length > ROW else 0, length):
        near[first].add(first + 3)
        near[first + 3].add(first)
    paths = [[[k] for k in range(ROW**3)]]
    for _ in range(3):
        paths.append([[*path, k] for path in paths[-1] for k in near[path[-1]] if k not in path])
    groups = {
        name: [
            [1 + k % 2, *(member + 1 for member in path)] for k, path in enumerate(p for p in chosen if p[0] < p[-1])
        ]
        for name, chosen in [
            ("bond", paths[1]),
            ("angle", paths[2]),
            ("dihedral", paths[3]),
            ("improper", paths[3][::7]),
        ]
    }
    counts = {"atoms": len(atoms), "atom types": 3}
    for name, rows in groups.items():
        counts |= {f"{name}s": len(rows), f"{name} types": 2}
    text = header(counts) + section("Masses", [[1], [2], [3]]) + coefficients + section("Atoms # full", atoms)
    return text + "".join(section(f"{name.title()}s", rows) for name, rows in groups.items() if rows)


COULOMB = "pair: coulomb, strength: 1, accuracy: 1e-6"
EWALD = "; pair_modify table 0; kspace_style ewald 1e-9"
COUL_LONG = "pair_style coul/long 3.2; pair_coeff * *" + EWALD
NO_PAIR = "pair_style zero 2; pair_coeff * *; "
LIKE = [(1, 1.5, 0.9, 2.5), (2, 0.6, 0.7, 2), (3, 1, 0.8, 3)]
LJ_CUT = "pair_style lj/cut 2.5; " + "; ".join(f"pair_coeff {t} {t} {e} {s} {c}" for t, e, s, c in LIKE)


def like_pairs(more=""):
    return ", ".join(
        f"{{pair: lj, between: [{t}, {t}], epsilon: {e}, sigma: {s}, cutoff: {c}{more}}}" for t, e, s, c in LIKE
    )


MODELS = {
    "coulomb": (f"{{{COULOMB}}}", COUL_LONG + "; special_bonds coul 1 1 1"),
    "coulomb, scaled": (
        f"{{{COULOMB}, exclude: [bonds, angles], scale_14: 0.8333}}",
        COUL_LONG + "; special_bonds coul 0 0 0.8333",
    ),
    "coulomb and lj, excluded differently": (
        f"{{{COULOMB}, exclude: [bonds, angles, dihedrals]}}, "
        "{pair: lj, epsilon: 1, sigma: 0.9, cutoff: 2.5, exclude: [bonds], scale_14: 0.5}",
        "pair_style lj/cut/coul/long 2.5 3.2; pair_coeff * * 1 0.9; special_bonds lj 0 1 0.5 coul 0 0 0" + EWALD,
    ),
    "coulomb and a formula": (
        f"{{{COULOMB}}}, {{pair: formula, energy: 900*exp(-r/0.2) - 1.5/r^6, r_min: 0.6, cutoff: 2.5, scale_14: 0.25}}",
        "pair_style buck/coul/long 2.5 3.2; pair_coeff * * 900 0.2 1.5; special_bonds lj 1 1 0.25 coul 1 1 1" + EWALD,
    ),
    "arithmetic mixing": (
        like_pairs(", shift: energy") + ", {mix: arithmetic}",
        LJ_CUT + "; pair_modify mix arithmetic shift yes",
    ),
    "geometric mixing, and an exception": (
        "{mix: geometric}, {pair: lj, between: [3, 1], epsilon: 2, sigma: 0.6, cutoff: 2.5, tail: true}, "
        + like_pairs(", tail: true"),
        LJ_CUT + "; pair_coeff 1 3 2 0.6; pair_modify mix geometric tail yes",
    ),
    "dihedrals": (
        "{dihedral: periodic, k: 2, n: 3, phase: 40}, {dihedral: periodic, type: 2, k: 0, n: 3}, "
        "{dihedral: periodic, type: 2, k: 1.5, n: 1, phase: 250}",
        NO_PAIR + "dihedral_style charmm; dihedral_coeff 1 2 3 40 0; dihedral_coeff 2 1.5 1 250 0",
    ),
    "dihedral formula": (
        "{dihedral: formula, energy: 1 - 2*cos(phi) + 3*cos(phi)^3}",
        NO_PAIR + "dihedral_style multi/harmonic; dihedral_coeff * 1 -2 0 3 0",
    ),
    "impropers": (
        "{improper: harmonic, k: 8, chi0: 0}, {improper: harmonic, type: 2, k: 3, chi0: 35}",
        NO_PAIR + "improper_style harmonic; improper_coeff 1 4 0; improper_coeff 2 1.5 35",
    ),
}


def assert_as_lammps(carom, forces, style, commands):
    theirs = lammps(carom.folder, style, True, commands, "fx fy fz")
    assert np.abs(theirs[2]).max() > 1
    for got, expected in zip(evaluate(carom, True, forces), theirs, strict=True):
        assert_agree(got, expected)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_gives_what_lammps_gives(carom, name):
    (carom.folder / "in.data").write_text(molecules())
    assert_as_lammps(carom, MODELS[name][0], "full", MODELS[name][1])


FORCE_FIELDS = [
    {
        "Pair": ("lj/cut/coul/long", [[1.5, 0.9], [0.6, 0.7], [0, 0]]),
        "Bond": ("harmonic", [[50, 1], [4, 1.3]]),
        "Angle": ("harmonic", [[5, 180], [15, 109.5]]),
        "Dihedral": ("opls", [[1.3, -0.05, 0.2, 0], [0, 2, 0.3, -1]]),
        "Improper": ("cvff", [[1.1, -1, 2], [0.5, 1, 3]]),
    },
    {
        "PairIJ": ("morse", [[a, b, 1 + a / b, 3, 1.2, 2 + a / 4] for a in (1, 2, 3) for b in range(a, 4)]),
        "Bond": ("fene", [[30, 1.7, 1, 1], [20, 2, 2, 1.05]]),
        "Angle": ("cosine", [[1.5], [4]]),
        "Dihedral": ("multi/harmonic", [[1, 2, 3, 4, 5], [0, -1, 0, 2, 0]]),
        "Improper": ("harmonic", [[4, 0], [1.5, 35]]),
    },
    {"Pair": ("lj/cut", [[1.5, 0.9], [0.6, 0.7], [1, 1]]), "Dihedral": ("harmonic", [[2, -1, 2], [1, 1, 0]])},
    {"Pair": ("lj/cut", [[1.5, 0.9], [0.6, 0.7], [1, 1]]), "Dihedral": ("charmm", [[2, 2, 70, 0], [1, 6, 180, 0]])},
]


@pytest.mark.parametrize("field", FORCE_FIELDS, ids=lambda field: field["Dihedral"][0])
def test_a_full_data_file_runs_with_its_own_coefficients(carom, field):
    text, styles, forces = "", "full", []
    for title, (style, rows) in field.items():
        numbered = rows if title == "PairIJ" else [[k + 1, *row] for k, row in enumerate(rows)]
        text += f"\n{title} Coeffs # {style}\n\n" + "".join(" ".join(map(str, row)) + "\n" for row in numbered)
        kind = title[:4].lower() if "Pair" in title else title.lower()
        styles += f"\n{kind}_style {style}" + " 3" * (kind == "pair")
        forces.append(
            f"{{coefficients: {kind}{', cutoff: 3, exclude: [bonds, angles], scale_14: 0.5' * (kind == 'pair')}}}"
        )
    forces += ["{mix: geometric}"] * ("Pair" in field) + [f"{{{COULOMB}, exclude: [bonds, angles], scale_14: 0.5}}"] * (
        "coul" in styles
    )
    (carom.folder / "in.data").write_text(molecules(coefficients=text))
    assert_as_lammps(carom, ", ".join(forces), styles, "special_bonds lj/coul 0 0 0.5" + EWALD * ("coul" in styles))


def test_rigid_molecules_move_and_press_as_in_lammps(carom):
    (carom.folder / "in.data").write_text(molecules(length=3))
    commands = f"""pair_style lj/cut/coul/long 2.5 3.2; pair_coeff * * 1 0.9; special_bonds lj/coul 0 0 0{EWALD}
        timestep 0.001; fix bodies all rigid molecule"""
    energy, pressure, velocities = lammps(carom.folder, "full", True, commands, "vx vy vz", steps=200)
    results = carom.run(
        particles="[{file: in.data}]",
        forces=f"[{{{COULOMB}}}, {{pair: lj, epsilon: 1, sigma: 0.9, cutoff: 2.5}}]",
        dynamics="{method: verlet, dt: 0.001, rigid: molecules}",
        run="[{steps: 200}]",
    )
    thermo = results.thermo()
    # The two integrators of a free top differ in the square of the step.
    assert_agree(results.frames()[-1].arrays["velo"], velocities, 1e-3)
    assert thermo["potential_energy"][-1] == pytest.approx(energy, rel=1e-4)
    # LAMMPS's tensor also has the second derivative of the bodies' inertia tensors, whose trace and mean are 0.
    assert thermo["pressure"][-1] == pytest.approx(pressure[:3].mean(), rel=2e-4)


def test_lammps_reads_the_dihedrals_and_impropers_that_we_write(carom):
    (carom.folder / "in.data").write_text(molecules())
    commands = MODELS["dihedrals"][1] + "; " + MODELS["impropers"][1]
    before = lammps(carom.folder, "full", True, commands, "fx fy fz")
    through = carom.run(particles="[{file: in.data}]", output="[{trajectory: out.gsd}, {checkpoint: out.h5}]").folder
    for name in ["out.gsd", "out.h5"]:
        written = (
            carom.run(particles=f"[{{file: {through / name}}}]", output="[{trajectory: out.data}]").folder / "out.data"
        )
        shutil.copy(written, carom.folder / "in.data")
        for got, expected in zip(lammps(carom.folder, "full", True, commands, "fx fy fz"), before, strict=True):
            assert_agree(got, expected)
