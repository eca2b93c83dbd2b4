"""Bad input to the models of soft matter and grains is refused with its place, its cause and a remedy."""

import pytest

PAIR = {"box": "{size: [8, 8, 8]}", "particles": "[{positions: [[1, 1, 1], [2.1, 1, 1]]}]", "run": "[{steps: 20}]"}
CHAINS = {"particles": "[{chains: 2, length: 4}]"}
BLOCKS = {"types": "{A: {}, B: {}}", "particles": "[{chains: 2, sequence: [[A, 3], [B, 3]]}]"}
CLOSED = {"box": "{size: [8, 8, 8], periodic: false}"}
EVENTS = {"dynamics": "{method: events}", "run": "[{time: 1}]"}
DPD = "pair: dpd, a: 25, gamma: 4.5, temperature: 1, cutoff: 1"


def force(entry):
    return {"forces": f"[{{{entry}}}]"}


def verlet(keys):
    return {"dynamics": f"{{method: verlet, dt: 0.005, {keys}}}"}


def source(entry):
    return {"particles": f"[{{{entry}}}]"}


def output(entry):
    return {"output": f"[{{{entry}}}]"}


# Each has the keys, the text at which the message points, the cause and the remedy.
CASES = [
    (
        CHAINS | force("bond: fene, k: 30, r_max: 0.9"),
        "[{chains",
        "0 and 1 (counting from 0) is stretched",
        "raise r_max",
    ),
    (CHAINS | force("bond: fene, k: 30, r0: 1.5"), "r0", "no use with 'fene'", "remove it"),
    (force("bond: harmonic, k: 30, r0: 1"), "{bond", "have no bonds", "`chains`"),
    (CHAINS | force("bond: harmonic, k: 30, r0: 1, type: B-B"), "B-B", "no type of bond", "use A-A"),
    (BLOCKS | force("bond: harmonic, k: 30, r0: 1, type: B-A"), "B-A", "bond 'B-A'", "did you mean 'A-B'"),
    (BLOCKS | force("angle: cosine, k: 1, type: B-B-A"), "B-B-A", "angle 'B-B-A'", "did you mean 'A-B-B'"),
    (force("angle: cosine, k: 1"), "{angle", "have no angles", "`chains`"),
    (CHAINS | force("angle: harmonic, k: 1, theta0: 200"), "200", "theta0 is 200", "from 0 to 180"),
    (force("pair: formula, energy: sqrt(2 - r), cutoff: 3"), "sqrt", "not finite at r = 2.", "mend the formula"),
    (force("pair: formula, energy: 1/(r - 1.3), cutoff: 3"), "1/(r", "not finite at r = 1.3;", "mend the formula"),
    (force("pair: formula, energy: 1/x, cutoff: 3"), "1/x", "cannot depend on 'x'", "use numbers"),
    (force("pair: formula, energy: 1/r"), "{pair", "lacks 'cutoff'", "add it"),
    (force("pair: table, file: missing.txt"), "missing", "No such file", "from the scene's folder"),
    (force("pair: table, file: table.txt, cutoff: 3.5"), "3.5", "ends at r = 3", "give a cutoff"),
    (force("pair: table, file: table.txt, r_min: 0.1"), "0.1", "begins at r = 0.5", "give an r_min"),
    (force("pair: mors"), "mors", "cannot be 'mors'", "did you mean 'morse'?"),
    (force("pair: wca, epsilon: 1, sigma: 1, cutoff: 2"), "cutoff", "no use with 'wca'", "remove it"),
    (force("pair: wca, epsilon: 1, sigma: 1, exclude: [impropers]"), "impropers", "cannot be excluded", "`bonds`"),
    (force(DPD) | {"dynamics": "{method: symplectic4, dt: 0.01}"}, "gamma", "depend on velocity", "use `verlet`"),
    (force("contact: hertz, young: 1e4, poisson: 0.7"), "0.7", "Poisson's ratio is 0.7", "up to 0.5"),
    (force("contact: hertz, stiffness: 1e4"), "{contact", "lacks 'young'", "add it"),
    (force("contact: hooke, stiffness: 1e4, restitution: 0"), "0}]", "cannot stop a grain dead", "0.01 or more"),
    (CLOSED | {"walls": "{z_min: {friction: 0.5}}"}, "friction", "unknown key", "give it to a `contact`"),
    (CLOSED | {"walls": "{zmin: {absorb: true}}"}, "zmin", "has no shape", "did you mean 'z_min'?"),
    (source("random: 2, density: 2500"), "density", "no use with 'random'", "`types: {A: {density: ...}}`"),
    (CLOSED | source("random: 0, rate: 1, diameter: 9"), "{random", "has no room between", "smaller `diameter`"),
    (source("random: 2, mass: 2"), "mass", "unknown key", "`types: {A: {mass: ...}}`"),
    (
        CLOSED | source("random: 0, rate: 1, region: {block: {min: [0, 0, 40], max: [8, 8, 60]}}"),
        "region",
        "outside the box along z",
        "in one unit",
    ),
    (force("wall: wca, epsilon: 1, sigma: 1"), "{wall", "no wall to act at", "add one under `walls`"),
    (CLOSED | force("wall: lj93, epsilon: 1, sigma: 1"), "{wall", "lacks 'cutoff'", "add it"),
    (CLOSED | force("wall: wca, epsilon: 1, sigma: 1, walls: [z_mn]"), "z_mn", "no wall", "did you mean 'z_min'?"),
    (
        {"walls": "{w: {sphere: {center: [1, 1, 1], radius: 0.3}, shell: true, hollow: true}}"},
        "{sphere",
        "cannot be cut",
        "a wall of its own",
    ),
    (verlet("barostat: {pressure: 1, tau: 0.01}"), "0.01", "unstable at this dt", "give 0.1 or more"),
    (CLOSED | verlet("barostat: {pressure: 1, tau: 1}"), "{pressure", "only periodic axes", "give it `axes`"),
    (verlet("barostat: {pressure: 1, tau: 1}, scale_box: 2"), "{pressure", "cannot both change", "a factor of 1"),
    (verlet("scale_box: 1 - 20*t"), "1 - 20", "is 0 at t_stage = 0.05", "above 0"),
    (verlet("drag: 1"), "drag", "is for `brownian`", "remove it"),
    ({"dynamics": "{method: minimize}", "run": "[{time: 1}]"}, "time", "takes no time", "`steps`"),
    (EVENTS | {"types": "{A: {fixed: true}}"}, "events", "cannot hold a type fixed", "use `verlet`"),
    (EVENTS | CLOSED | {"walls": "{z_min: {displacement: [0, 0, t]}}"}, "displacement", "displaced", "use `verlet`"),
    (source("chains: 2"), "{chains", "have no length", "add `length`"),
    (source("chains: 2, sequence: [[C, 2]]"), "C, 2", "no type 'C'", "declare it"),
    (source("chains: 2, length: 3, rate: 3"), "rate", "no use with 'chains'", "remove it"),
    (output("rdf: g.csv, r_max: 5"), "5}]", "over half the box's width", "give 4 or less"),
    (output("msd: m.csv, stage: late"), "late", "no stage 'late'", "use stage1"),
    (output("histogram: h.csv, of: speed"), "{histogram", "lacks 'range'", "[low, high]"),
    (output("histogram: h.csv, of: speed, range: [2, 1]"), "[2, 1]", "runs downward", "[low, high]"),
]


@pytest.mark.parametrize(("keys", "culprit", "cause", "remedy"), CASES, ids=[case[2] for case in CASES])
def test_a_bad_scene_is_refused_at_the_fault(carom, keys, culprit, cause, remedy):
    (carom.folder / "table.txt").write_text("0.5 3\n1 2\n2 1\n3 0\n")
    name, line, column, message = carom.refusal(**PAIR | keys).splitlines()[-1].split(":", 3)
    assert (carom.folder / name).read_text().splitlines()[int(line) - 1][int(column) - 1 :].startswith(culprit)
    assert cause in message
    assert remedy in message


@pytest.mark.parametrize(
    ("rows", "start", "remedy"),
    [
        ("1 3\n2 1\n1.5 2\n3 0\n", "table.txt:3:1: the table is out of order, as r = 1.5 follows 2", "sort its rows"),
        ("1 3\n2 1\n2 1\n3 0\n", "table.txt:3:1: the table is out of order", "each once"),
        ("-1 3\n1 2\n3 0\n", "table.txt:1:1: r is -1", "0 or more"),
        ("0.5 3\n1 nan\n3 0\n", "table.txt:2:3: 'nan' is not a finite number", "write one"),
        ("1\n2\n3\n", "table.txt:1:2: the row has 1 of its 2 columns", "complete it"),
        ("0.5 3 1\n3 0 1\n", "table.txt:1:7: the row has more than r and U", "remove the rest"),
        ("r;U\n0.5;3\n#DIV/0!;1\n3;0\n", "table.txt:3:1: the cell holds a spreadsheet's error", "put a number"),
        ("1 2\n", "table.txt has under two rows", "give rows of r and U"),
        ("", "table.txt has under two rows", "give rows of r and U"),
    ],
)
def test_a_bad_table_is_refused_at_its_row(carom, rows, start, remedy):
    (carom.folder / "table.txt").write_text(rows)
    message = carom.refusal(**PAIR | force("pair: table, file: table.txt"))
    assert message.startswith(start)
    assert remedy in message


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (
            source("chains: 1, length: 2, speed: 300") | force("bond: fene, k: 1, r_max: 1.5"),
            ["at step 1", "FENE bond between particles 0 and 1", "lower dt"],
        ),
        (force("pair: formula, energy: 1/r, r_min: 1.5, cutoff: 2"), ["at step 0", "closer to another than `r_min`"]),
    ],
)
def test_leaving_the_range_of_a_potential_ends_the_run(carom, keys, words):
    summary = carom.run(status=1, **PAIR | keys).summary
    assert summary["status"] == "failed"
    for word in words:
        assert word in summary["error"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (CHAINS, "no force acts along them; add a `bond`"),
        (force("pair: formula, energy: 'r < 1.5 ? 1 : 0', cutoff: 2"), "the energy jumps at r = 1.5"),
        (force("contact: hooke, stiffness: 1e9"), "too few to follow it; give a dt of about"),
        (source("random: 2, rate: 1e5"), "had no room"),
        (force("gravity: [0, 0, -1]"), "will fall for ever"),
        (EVENTS | {"run": "[{time: 1}, {steps: 1, set: {dynamics: {method: verlet, dt: 0.1}}}]"}, "through each other"),
        (CLOSED | {"forces": "[{gravity: [0, 0, -1]}, {contact: hooke, stiffness: 4}]"}, "may sink 4.2 radii"),
        (output("histogram: h.csv, of: speed, range: [5, 9]"), "the histogram is empty"),
        (output("msd: msd.csv, interval: 1"), "the msd will have no row"),
    ],
)
def test_a_doubtful_scene_runs_with_a_warning(carom, keys, words):
    assert any(words in warning for warning in carom.run(**PAIR | keys).summary["warnings"])


@pytest.mark.parametrize(("exclude", "warns"), [("[bonds]", True), ("[angles]", False)])
def test_fene_bonds_that_nothing_holds_open_get_a_warning(carom, exclude, warns):
    scene = carom.scene(
        box="{size: [9, 9, 9]}",
        particles="[{chains: 1, length: 3, bond_length: 1}]",
        forces=f"[{{pair: wca, epsilon: 1, sigma: 1, exclude: {exclude}}}, {{bond: fene, k: 30, r_max: 1.5}}]",
    )
    assert ("only pulls" in carom("check", scene).stderr) == warns


@pytest.mark.parametrize(
    "keys",
    [
        force("gravity: [0, 0, -1]") | verlet("thermostat: {method: langevin, temperature: 1, tau: 1}"),
        CLOSED | {"forces": "[{gravity: [0, 0, -1]}, {contact: hooke, stiffness: 400}]"},
        output("histogram: h.csv, of: speed, range: [0, 9]"),
        output("msd: msd.csv, interval: 0.1"),
    ],
)
def test_a_sound_scene_beside_those_gets_none(carom, keys):
    assert carom.run(**PAIR | keys).summary["warnings"] == []


def test_a_size_keeps_the_rest_of_a_files_box(carom):
    rest = "origin: -1, periodic: [true, true, false], tilt: [0.1, 0, 0]"
    first = carom.run(**PAIR | {"box": f"{{size: [8, 8, 8], {rest}}}"}).folder / "out.xyz"
    sized = carom.run(box="{size: [8, 8, 16]}", particles=f"[{{file: {first}}}]")
    spelled_out = carom.run(box=f"{{size: [8, 8, 16], {rest}}}", particles=f"[{{file: {first}}}]")
    assert sized.summary["warnings"] == []
    assert (sized.folder / "out.xyz").read_text() == (spelled_out.folder / "out.xyz").read_text()
    assert carom.first_frame(box="{size: [8, 8, 16], periodic: true}", particles=f"[{{file: {first}}}]").pbc.all()
