"""Bad input to charges, fields, molecules and rigid bodies gets its place, its cause and a remedy."""

import pytest
from test_soft_refusals import CHAINS, CLOSED, PAIR, force, source, verlet

IONS = source("positions: [[1, 1, 1], [3, 1, 1]], charges: [1, -1], speed: 1")
COULOMB = "pair: coulomb, strength: 1"
DIMERS = "molecules: 2, template: {positions: [[0, 0, 0], [1, 0, 0]]}, rigid: true"
LOOP = "loop: {center: [4, 4, 4], axis: [0, 0, 1], radius: 1}"
LJ = "pair: lj, epsilon: 1, sigma: 1, cutoff: 2"
FROM_FILE = source("file: in.data")
DATA = """A test

2 atoms
1 atom types
1 bonds
1 bond types
0 8 xlo xhi
0 8 ylo yhi
0 8 zlo zhi

Pair Coeffs # buck

1 900 0.2 1.5

Bond Coeffs

1 50 1

Atoms # full

1 1 1 0.5 1 1 1
2 1 1 -0.5 2 1 1

Bonds

1 1 1 2
"""

# Each has the keys, the text at which the message points, the cause and the remedy.
CASES = [
    (IONS | force("pair: coulomb"), "{pair", "lacks 'strength'", "add it"),
    (IONS | force(COULOMB + ", cutoff: 3"), "cutoff", "no use with 'coulomb'", "remove it"),
    (IONS | force(COULOMB + ", accuracy: 4"), "4}", "the accuracy is 4", "such as 1e-4"),
    (IONS | force(f"{COULOMB}}}, {{{COULOMB}0"), "{" + COULOMB + "0", "entry already", "remove one"),
    (
        IONS | force(COULOMB) | {"box": "{size: [8, 8, 8], periodic: [true, false, false]}"},
        "{pair",
        "the box has one",
        "close that one",
    ),
    (
        source("positions: [[1, 1, 1], [3, 1, 1]], types: [A, B], charges: [1, -1]")
        | {
            "forces": f"[{{{COULOMB}}}, {{{LJ}, between: [A, A]}}, {{{LJ}, between: [B, B]}}]",
            "types": "{A: {}, B: {}}",
        },
        "[{pair",
        "covers the types A and B",
        "mix: arithmetic",
    ),
    (IONS | force("magnetic: [0, 0, 300]"), "{magnetic", "too long for the gyration", "lower dt to about 0.00067"),
    (
        IONS | force(f"coil: {{{LOOP}, current: 1e6, permeability: 1}}"),
        "{coil",
        "too long for the gyration",
        "lower dt",
    ),
    (IONS | force(f"coil: {{{LOOP}, current: 1}}"), "{loop", "lacks 'permeability'", "add it"),
    (IONS | force("coil: {points: [[1, 1, 1]], current: 1, permeability: 1}"), "{points", "has 1 points", "from 2"),
    (
        IONS | force("magnetic: [0, 0, 1]") | {"dynamics": "{method: brownian, dt: 0.01, drag: 1, temperature: 1}"},
        "{magnetic",
        "acts on velocities",
        "use `verlet`",
    ),
    ({"field_map": "{spacing: 1}"}, "field_map", "no magnetic field", "add a `coil`"),
    (
        source(DIMERS.replace("[1, 0, 0]", "[5, 0, 0]")),
        "{positions",
        "5 wide, which is over half the box",
        "to over 10",
    ),
    (
        source("positions: [[1, 1, 1], [3, 1, 1], [3, 4.7, 1]], rigid: true"),
        "[{positions",
        "over half the box",
        "enlarge the box",
    ),
    (verlet("rigid: molecules"), "molecules", "nothing would be rigid", "`rigid: true`"),
    (source(DIMERS) | {"types": "{A: {fixed: true}}"}, "[{molecules", "is `fixed`", "remove one"),
    (
        source(DIMERS) | {"walls": "{ball: {sphere: {center: [4, 4, 4], radius: 1}}}"},
        "[{molecules",
        "bounce only off faces",
        "`wall` force",
    ),
    (
        source(DIMERS) | {"dynamics": "{method: events}", "run": "[{time: 1}]"},
        "{time",
        "under `events`",
        "use `verlet`",
    ),
    (source(DIMERS.replace("2,", "900,")), "900", "room for only", "`arrange: lattice`"),
    (source("molecules: 2"), "{molecules", "lacks 'template'", "add it"),
    (CHAINS | force("dihedral: periodic, k: 1, n: 9"), "9}", "up to 8", "`dihedral: formula`"),
    (CHAINS | force("improper: harmonic, k: 1, chi0: 0"), "{improper", "have no impropers", "`molecules`"),
    (CHAINS | force(LJ + ", exclude: [dihedrals], scale_14: 0.5"), "scale_14", "both scaled and excluded", "remove"),
    (force("mix: arithmetic"), "{mix", "only `lj` and `wca`", "remove this entry"),
    (source("chains: 1, length: 2, ring: true"), "ring", "three beads", "lengthen"),
    (CLOSED | source("chains: 1, length: 4, graft: z_min"), "graft", "must stay on the wall", "`fixed: true`"),
    (
        CLOSED | {"types": "{A: {fixed: true}}"} | source("chains: 1, sequence: [[A, 3]], graft: zmin"),
        "zmin",
        "no wall 'zmin'",
        "did you mean 'z_min'",
    ),
    (
        FROM_FILE | force("coefficients: pair, cutoff: 3"),
        "{coefficients",
        "lacks LAMMPS's pair style 'buck'",
        "`formula`",
    ),
    (FROM_FILE | force("coefficients: bond"), "{coefficients", "does not name its bond style", "add `style`"),
    (FROM_FILE | force("coefficients: bond, style: fene"), "{coefficients", "2 coefficients", "the right `style`"),
    (
        FROM_FILE | force("coefficients: angle"),
        "{coefficients",
        "no source is a data file with angle",
        "give those forces",
    ),
]


@pytest.mark.parametrize(("keys", "culprit", "cause", "remedy"), CASES, ids=[case[2] for case in CASES])
def test_a_bad_scene_is_refused_at_the_fault(carom, keys, culprit, cause, remedy):
    (carom.folder / "in.data").write_text(DATA)
    name, line, column, message = carom.refusal(**PAIR | keys).splitlines()[-1].split(":", 3)
    assert (carom.folder / name).read_text().splitlines()[int(line) - 1][int(column) - 1 :].startswith(culprit)
    assert cause in message
    assert remedy in message


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        (FROM_FILE, "no force uses them; for electrostatics, add {pair: coulomb"),
        (
            source("random: 5, charge: 2") | force(COULOMB),
            "the net charge is 10, so a uniform background neutralises it",
        ),
        (force(COULOMB), "acts on charges, and all are 0"),
        (IONS | force("magnetic: [0, 0, 150]"), "is long for the gyration"),
        (IONS | force("magnetic: [0, 0, 1e4*t]"), "the step was too long for the gyration"),
        (IONS | force("coil: {points: [[0, 0, 0], [0, 0, 5]], current: 1, permeability: 1}"), "say `closed: true`"),
    ],
)
def test_what_may_not_be_meant_gets_a_warning(carom, keys, told):
    (carom.folder / "in.data").write_text(DATA)
    assert any(told in warning for warning in carom.run(**PAIR | keys).summary["warnings"])


@pytest.mark.parametrize("name", ["out.gsd", "out.xyz", "out.lammpstrj", "out.data", "out.h5"])
def test_bodies_stay_rigid_through_a_file(carom, name):
    writer = "checkpoint" if name.endswith("h5") else "trajectory"
    first = carom.run(**PAIR | source(DIMERS + ", temperature: 1") | {"output": f"[{{{writer}: {name}}}]"})
    second = carom.run(**source(f"file: {first.folder / name}") | {"run": "[{steps: 500}]"})
    assert second.frames()[-1].get_distance(0, 1, mic=True) == pytest.approx(1, abs=1e-5)
    assert second.thermo()["temperature"][-1] == pytest.approx(1, rel=1e-4)


def test_the_copies_of_a_rigid_template_are_rigid(carom):
    one = carom.run(**PAIR | source(DIMERS.replace("molecules: 2", "molecules: 1")))
    copies = source(f"molecules: 3, template: {one.folder / 'out.xyz'}, temperature: 1")
    last = carom.run(**PAIR | copies | {"run": "[{steps: 500}]"}).frames()[-1]
    assert [last.get_distance(k, k + 1, mic=True) for k in (0, 2, 4)] == pytest.approx([1] * 3, abs=1e-5)


def test_a_template_and_a_coil_may_come_from_files(carom):
    (carom.folder / "in.data").write_text(DATA.replace("2 1 1\n\nBonds", "7.5 1 1\n\nBonds"))
    (carom.folder / "wire.csv").write_text("x,y,z\n-1,-1,4\n1,-1,4\n1.0,1,4\n-1,1,4,,\n")
    results = carom.run(
        **PAIR
        | source("molecules: 5, file: in.data")
        | force(
            "coefficients: bond, style: harmonic}, {coil: {file: wire.csv, closed: true, current: 2, permeability: pi}"
        )
        | {"output": "[{probe: b.csv, points: [[0, 0, 4]]}]"}
    )
    assert results.thermo()["potential_energy"][0] == pytest.approx(5 * 50 * 0.5**2, rel=1e-5)
    assert results.thermo("b.csv")["magnetic_z"][0] == pytest.approx(2 * 2**0.5, rel=1e-6)


def test_coefficients_outlast_their_file_as_a_source(carom):
    (carom.folder / "in.data").write_text(DATA.replace("2 1 1\n\nBonds", "2.5 1 1\n\nBonds"))
    start = carom.run(particles="[{file: in.data}]", output="[{checkpoint: start.h5}]").folder / "start.h5"
    results = carom.run(particles=f"[{{file: {start}}}]", **force("coefficients: bond, style: harmonic, file: in.data"))
    assert results.thermo()["potential_energy"][0] == pytest.approx(50 * 0.5**2, rel=1e-5)


def test_two_files_may_not_disagree_on_a_types_coefficients(carom):
    (carom.folder / "a.data").write_text(DATA)
    (carom.folder / "b.data").write_text(DATA.replace("1 50 1", "1 60 1").replace(" 1 1\n", " 4 1\n"))
    keys = {"particles": "[{file: a.data}, {file: b.data, id_offset: 2, molecule_offset: 1}]"}
    assert "bond type 1 different coefficients" in carom.refusal(**keys | force("coefficients: bond, style: harmonic"))


@pytest.mark.parametrize(
    "forces",
    [
        "coefficients: pair, cutoff: 2EXCLUDE",
        f"coefficients: pair, cutoff: 2, exclude: [bonds]}}, {{{LJ}EXCLUDE",
        f"{LJ}, exclude: [bonds]}}, {{{COULOMB}EXCLUDE",
    ],
)
def test_a_force_field_warns_of_an_entry_that_forgets_its_exclusions(carom, forces):
    (carom.folder / "in.data").write_text(DATA.replace("buck\n\n1 900 0.2 1.5", "lj/cut\n\n1 1 1"))
    for exclude, warns in [("", True), (", exclude: []", False)]:
        summary = carom.run(**FROM_FILE | force(forces.replace("EXCLUDE", exclude))).summary
        assert any("between bonded particles too" in warning for warning in summary["warnings"]) == warns
