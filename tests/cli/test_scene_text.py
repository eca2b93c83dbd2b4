"""What a scene's YAML and its formulas mean."""

import math
import os

import numpy as np
import pytest

FORMULAS = 5000 if os.environ.get("CAROM_THOROUGH") == "1" else 300
PARAMETERS = {"g": 0.5, "none": 0, "minus": -0.25, "huge": 2.0**32, "erfc": 3}
OPERATORS = {
    "&&": lambda a, b: a != 0 and b != 0,
    "||": lambda a, b: a != 0 or b != 0,
    "<": lambda a, b: a < b,
    ">=": lambda a, b: a >= b,
    "==": lambda a, b: a == b,
    "!=": lambda a, b: a != b,
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
}


def values_of(carom, formulas):
    """Each is the speed of a particle at x = 2."""
    sources = ", ".join(f'{{positions: [[2, 1]], velocity: ["{formula}", 0]}}' for formula in formulas)
    frame = carom.first_frame(parameters=PARAMETERS, box="{size: [4, 4]}", particles=f"[{sources}]")
    return frame.arrays["velo"][:, 0]


def random_formula(chance, depth):
    """With its value. All values are exact in binary, so that comparisons have one answer."""
    if depth == 0:
        leaves = [("g", 0.5), ("none", 0), ("minus", -0.25), ("x", 2), ("0.125", 0.125), ("1", 1), ("0", 0)]
        return leaves[chance.integers(len(leaves))]
    (a, x), (b, y), (c, z) = (random_formula(chance, chance.integers(depth)) for _ in range(3))
    name = chance.choice([*OPERATORS, "&&", "||", "?"])
    return (f"({a} ? {b} : {c})", y if x else z) if name == "?" else (f"({a} {name} {b})", float(OPERATORS[name](x, y)))


def test_whatever_is_not_zero_is_true(carom):
    cases = {
        "(g && 1) ? 5 : 3": 5,
        "0.5 || 0": 1,
        "huge&&minus": 1,
        "g && none": 0,
        "1 || 1 && 0": 1,
        "1 < 2 && 3 > 2 + g": 1,
        "x > 3 || g": 1,
    }
    assert list(values_of(carom, cases)) == list(cases.values())


def test_random_formulas_have_the_values_that_python_finds(carom):
    chance = np.random.default_rng(1)
    formulas, values = zip(*(random_formula(chance, 4) for _ in range(FORMULAS)), strict=True)
    assert values_of(carom, formulas) == pytest.approx(values)


def test_functions_keep_their_digits(carom):
    cases = {
        "erfc(g)": math.erfc(0.5),
        "1e20*erfc(2*erfc)": 1e20 * math.erfc(6),
        "floor(log2(2^29)) + ceil(log2(2^29)) + floor(log10(1000))": 61,
        "1e20*asinh(1e-20) + 1e20*atanh(1e-20)": 2,
        "asinh(-1e9)": math.asinh(-1e9),
    }
    assert values_of(carom, cases) == pytest.approx(list(cases.values()))


def test_merge_keys_give_the_scene_that_is_written_out(carom, liquid):
    liquid |= {"types": "{A: {}, B: {}}", "run": "[{steps: 5}]"}
    liquid["particles"] = liquid["particles"].replace("lattice", "type: {A: 1, B: 1}, lattice")
    lj = "pair: lj, sigma: 1, cutoff: 2.5"
    plain = f"[{{{lj}, epsilon: 1}}, {{{lj}, epsilon: 2, between: [A, B]}}, {{{lj}, epsilon: 2, between: [B, B]}}]"
    merged = (
        f"[&lj {{{lj}, epsilon: 1}}, &ab {{epsilon: 2, <<: *lj, between: [A, B]}}, {{<<: [*ab, *lj], between: [B, B]}}]"
    )
    hashes = [carom.run(**liquid | {"forces": forces}).summary["state_hash"] for forces in [plain, merged]]
    assert hashes[0] == hashes[1] != carom.run(**liquid).summary["state_hash"]


@pytest.mark.parametrize(
    ("force", "words"),
    [
        ("restraint: harmonic, k: 1", "Carom has no force 'restraint'; use one of pair, mix, bond, angle"),
        ("k: 1, type: A, dipole: point", "Carom has no force 'dipole'"),
        ("epsilon: 1, sigma: 1", "does not say what it is"),
        ("piar: lj", "did you mean 'pair'"),
        ("<<: 3", "'<<' merges maps"),
    ],
)
def test_an_unknown_force_is_named(carom, liquid, force, words):
    assert words in carom.refusal(**liquid | {"forces": f"[{{{force}}}]"})


def test_a_scene_and_its_files_may_lie_in_a_folder_whose_name_is_not_utf8(carom):
    carom.folder /= os.fsdecode(b"caf\xe9")
    carom.folder.mkdir()
    (carom.folder / "table").write_text("0 2\n2 0\n")
    keys = {"box": "{size: [5, 5]}", "particles": "[{positions: [[1, 1], [2, 1]]}]"}
    results = carom.run(**keys, forces="[{pair: table, file: table}]", run="[{steps: 2}]")
    assert results.thermo()["potential_energy"][0] == pytest.approx(1)
    assert carom.run_file(results.folder / "scene.yaml").summary["state_hash"] == results.summary["state_hash"]
    carom("run", "scene.yaml", "-o", results.folder, "--resume", "--set", "run.0.steps=4", "--device", carom.device)
