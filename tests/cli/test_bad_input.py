"""Bad input gets exit status 2, with its place, its cause and a remedy."""

import re

import pytest

SCENE = """\
carom: 1
parameters: {T: 1.44}
particles:
  - {lattice: fcc, cells: [4, 4, 4], density: 0.8442, temperature: T}
forces:
  - {pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5}
dynamics:
  method: verlet
  dt: 0.005
run:
  - {steps: 10}
output:
  - {thermo: thermo.csv, every: 5}
"""
DT = "  dt: 0.005"
BATH = DT + "\n  thermostat: "


@pytest.mark.parametrize(
    ("old", "new", "place", "words"),
    [
        ("cutoff", "cutof", "6:38", "did you mean 'cutoff'?"),
        ("forces", "froces", "5:1", "did you mean 'forces'?"),
        (DT, DT + "\n  dt: 1", "10:3", "repeated from line 9"),
        ("0.005", "1,5", "9:7", "write decimals with a point"),
        ("2.5}", "2,5}", "6:48", "write decimals with a point"),
        ("1.44", "1,44", "2:19", "write decimals with a point"),
        ("0.005", "-0.005", "9:7", "must be positive"),
        ("0.005", "0", "9:7", "must be positive"),
        ("0.005", "", "9:3", "has no value"),
        ("0.005", ".nan", "9:7", "cannot read the formula"),
        ("0.005", "1/0", "9:7", "finite"),
        ("0.005", "1e999", "9:7", "finite"),
        ("0.005", "1e-50", "9:7", "units"),
        ("0.005", "5 fs", "9:7", "near 'fs'; write a number with no unit"),
        ("0.005", "T=3", "9:7", "compare with '=='"),
        ("0.005", "0.005*t", "9:7", "cannot depend on 't'"),
        ("0.005", "[1]", "9:7", "a list stands where a number should"),
        (DT + "\n", "", "8:3", "lacks 'dt'"),
        ("2.5}", "3.5}", "6:46", "enlarge the box to 7 or more"),
        ("[4, 4, 4]", "[4000, 4000, 4000]", "4:3", "GB of memory"),
        ("[4, 4, 4]", "[4, 4]", "4:27", "needs 3 entries"),
        ("[4, 4, 4]", "[4, 4, 4.5]", "4:34", "whole number"),
        ("cells: [4, 4, 4], ", "", "4:3", "nothing gives the box its size"),
        ("fcc", "fc", "4:15", "did you mean 'fcc'?"),
        ("temperature: T", "temperature: T, speed: 1", "4:71", "exclude each other"),
        ("temperature: T", "temperature: min(1, T)", "4:75", "put the formula in quotes"),
        ("temperature: T", "temperature: T, type: B", "4:77", "there is no type 'B'"),
        ("temperature: T", "temperature: T, frame: 2", "4:71", "no use with 'lattice'"),
        ("temperature: T", "temperature: T, velocity: [sqrt(-x), 0, 0]", "4:81", "keep it finite"),
        ("pair: lj", "pair: wca", "6:39", "'cutoff' has no use with 'wca'"),
        ("2.5}", "2.5, shift: energy, tail: true}", "6:66", "remove one"),
        ("2.5}", "2.5, tail: 1}", "6:57", "true or false"),
        ("{T: 1.44}", "{T: 2*U, U: T}", "2:17", "by way of itself"),
        ("{T: 1.44}", "{T: 1, pressure: 2}", "2:20", "something else"),
        ("carom: 1", "carom: 2", "1:8", "upgrade"),
        ("carom: 1", "carom: 1\nfluids: {}", "2:1", "did you mean 'fluid'"),
        (DT, BATH + "{method: bussi, temperature: 0, tau: 1}", "10:44", "above 0"),
        (DT, BATH + "{method: langevin, temperature: 1-100*t, tau: 1}", "10:47", "at t_stage = 0.015"),
        (DT, BATH + "{method: nose_hoover, temperature: 1, tau: 0.01}", "10:58", "give 0.02 or more"),
        ("steps: 10", "steps: 10, time: 1", "11:17", "exclude each other"),
        ("steps: 10", "name: a", "11:5", "add one of steps, time"),
        ("steps: 10", "steps: 1, set: {seed: 2}", "11:22", "initial state"),
        ("steps: 10", "steps: 1, set: {T: 2}", "11:22", "no stage from here on uses 'T'"),
        ("steps: 10", "steps: 1}\n  - {steps: 1, set: {dynamics.dtt: 2}", "12:22", "did you mean 'dt'?"),
        ("steps: 10", "steps: 1}\n  - {steps: 1, set: {forces.0.cutoff: 9}", "12:39", "over half"),
        ("steps: 10", "steps: 1, until: presure > 1", "11:23", "did you mean 'pressure'?"),
        ("thermo.csv", "../thermo.csv", "13:14", "folder of results"),
        ("thermo.csv", "thermo.txt", "13:14", "end its name with .csv"),
        ("every: 5", "every: 0", "13:33", "must be positive"),
        ("every: 5}\n", "every: 5", "14:1", "cut off"),
        (DT, "\tdt: 1", "9:1", "indent with spaces"),
    ],
)
def test_a_fault_in_the_scene(carom, old, new, place, words):
    (carom.folder / "bad.yaml").write_text(SCENE.replace(old, new, 1))
    message = carom("run", "bad.yaml", status=2).stderr
    assert message.startswith(f"bad.yaml:{place}: ")
    assert words in message
    assert "; " in message
    assert not (carom.folder / "out").exists()


@pytest.mark.long
def test_a_scene_cut_anywhere_is_refused_or_whole(carom):
    for length in range(SCENE.index("10}") + 3):
        (carom.folder / "cut.yaml").write_text(SCENE[:length])
        assert re.match(r"cut\.yaml:\d+:\d+: .*; ", carom("check", "cut.yaml", "--device", "cpu", status=2).stderr)


def test_nesting_and_aliases_are_bounded(carom):
    assert "levels deep" in carom.refusal(particles="[" * 5000 + "]" * 5000)
    laughs = ", ".join(f"&a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12))
    assert "aliases expand to over 1000000 nodes" in carom.refusal(particles=f"[&a0 [1], {laughs}]")


def test_every_pair_of_types_needs_an_entry(carom):
    message = carom.refusal(
        box="{size: [9, 9]}",
        types="{A: {}, B: {}}",
        particles="[{random: 9, type: {A: 1, B: 1}}]",
        forces="""
          - {pair: wca, between: [A, A], epsilon: 1, sigma: 1}
          - {pair: wca, between: [B, B], epsilon: 1, sigma: 1}""",
    )
    assert "between: [A, B]" in message


@pytest.mark.parametrize(
    ("box", "source", "words"),
    [
        ("size: [5, 5]", "random: 30", "room at random for only"),
        ("size: [5, 5]", "lattice: fcc, density: 1", "use square or hex"),
        ("size: [5, 5]", "lattice: square, cells: [6, 5], spacing: 1", "enlarge the box"),
        ("size: [5, 5], periodic: false", "positions: [[1, 6]]", "lies outside"),
        ("size: [1e-6, 1e-6], periodic: false", "positions: [[0, 0]]", "smaller `diameter`"),
        (
            "size: [5, 5], periodic: false",
            "lattice: hex, spacing: 1, region: {sphere: {center: [9, 9], radius: 1}}",
            "gives no particle",
        ),
    ],
)
def test_a_source_that_does_not_fit(carom, box, source, words):
    assert words in carom.refusal(box=f"{{{box}}}", particles=f"[{{{source}}}]")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "no command"),
        (["rnu"], "did you mean 'run'?"),
        (["run"], "no scene"),
        (["run", "missing.yaml"], "No such file"),
        (["run", "s.yaml", "--treads", "2"], "did you mean '--threads'?"),
        (["run", "s.yaml", "--threads", "0"], "whole number from 1"),
        (["run", "s.yaml", "--device", "gpu:99"], "cannot use gpu:99"),
        (["run", "s.yaml", "--device", "tpu"], "use auto, cpu, gpu or gpu:N"),
        (["run", "s.yaml", "-o"], "lacks its value"),
        (["run", "s.yaml", "--set", "T"], "KEY=VALUE"),
        (["run", "s.yaml", "--set", "t=1"], "did you mean 'T'?"),
        (["run", "s.yaml", "--set", "T=1,5"], "--set T=1,5: "),
        (["run", "s.yaml", "--set", "forces.3.cutoff=1"], "a list of 1"),
        (["bench", "melt-4k", "--seconds", "0"], "from 0.01 to 3600"),
        (["bench", "melt"], "melt-32k"),
        (["bench", "all", "--device", "cpu"], "name some cases"),
        (["run", "s.yaml", "--set", "T=sum(1, 2)"], "'sum' is not a function"),
        (["run", "s.yaml", "--set", "T=sqr(2)"], "did you mean 'sqrt'?"),
        (["sweep", "s.yaml", "--vary", "status=1,2"], "column 'status' of its own"),
    ],
)
def test_a_fault_in_the_command(carom, arguments, words):
    (carom.folder / "s.yaml").write_text(SCENE)
    assert words in carom(*arguments, status=2).stderr


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("parameters.unused=1", "nothing uses the parameter"),
        ("particles.0.type={A: 0.8}", "add up to 0.8"),
        ("particles=[{file: in.xyz}]", "more than four columns"),
        ("particles=[{file: in.xyz, replicate: [2, 1, 1]}]", "is folded"),
        ("run.0.set={forces: null}", "no stage uses it"),
    ],
)
def test_a_likely_slip_gets_a_warning(carom, change, words):
    bath = BATH + "{method: langevin, temperature: 1, tau: 1}"
    (carom.folder / "s.yaml").write_text(SCENE.replace(DT, bath) + "box: {size: [7, 7, 7]}")
    (carom.folder / "in.xyz").write_text('1\nLattice="7 0 0 0 7 0 0 0 7"\n1 2 3 4 5\n')
    assert words in carom("check", "s.yaml", "--set", change).stderr


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"view": "[" * 100000}, "40"),
        ({"parameters": "{" + ", ".join(f"p{k}: 1" for k in range(16385)) + "}"}, "16384"),
        ({"view": "[&a0 x" + "".join(f", &a{k + 1} [{f'*a{k}, ' * 9}]" for k in range(30)) + "]"}, "alias"),
        ({"seed": "1" + "+0" * 10001}, "20000"),
        ({"view": "x" * (64 << 20)}, "64 MiB"),
    ],
    ids=["nesting", "keys", "aliases", "formula", "size"],
)
def test_a_scene_past_a_limit_is_refused(carom, liquid, keys, words):
    assert words in carom.refusal(**liquid | keys)
