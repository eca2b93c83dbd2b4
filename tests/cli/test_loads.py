"""Each particle's force, energy and stress, and the list of contacts, agree with direct sums and the thermo row."""

import gsd.fl
import launching
import numpy as np
import pytest
from measuring import distances, overlaps, run, separations

LOADS = "with: [force, energy, stress]"
COMPONENTS = {"xx": (0, 0), "yy": (1, 1), "zz": (2, 2), "xy": (0, 1), "xz": (0, 2), "yz": (1, 2)}
STIFFNESS = 1000
GRAINS = f"""
box: {{size: [7, 7, 14], origin: [-3, 2, 1]}}
particles: [{{random: 500, diameter: {{uniform: [0.7, 1]}}, temperature: 3}}]
forces: [{{contact: hooke, stiffness: {STIFFNESS}, restitution: 0.9, friction: 0.5}}]
dynamics: {{method: verlet, dt: 0.002}}
run: [{{steps: 60}}]
output:
  - {{trajectory: out.xyz, {LOADS}, every: 30}}
  - {{contacts: contacts.csv, every: 30}}
  - {{contacts: contacts.dump, every: 30}}
  - {{thermo: thermo.csv, every: 30}}
"""


def loads(frame):
    """ASE hands the energy and the stress to a calculator."""
    return frame.arrays | frame.calc.results


def check_totals(results, frames):
    rows = results.thermo()
    # Pair terms are in single precision.
    for k, frame in enumerate(frames):
        energy, stress = loads(frame)["energy"], loads(frame)["stress"]
        assert energy.sum() == pytest.approx(rows["potential_energy"][k], abs=1e-5 * abs(energy).sum())
        tensor = [rows[f"pressure_{name}"][k] * rows["volume"][k] for name in COMPONENTS]
        assert stress.sum(axis=0) == pytest.approx(tensor, abs=1e-5 * abs(stress[:, 0]).sum())


@pytest.mark.parametrize("name", ["tilted", "flat", "breathing"])
def test_the_loads_of_a_liquid_are_its_pair_sums_and_add_up_to_the_thermo_row(carom, name):
    outputs = ["thermo: thermo.csv", f"trajectory: out.gsd, {LOADS}", f"trajectory: out.lammpstrj, {LOADS}"]
    results, frames, _ = run(carom, name, outputs, 3, 0.2, f"trajectory: out.xyz, {LOADS}")
    check_totals(results, frames)
    last = frames[-1]
    r = distances(last)
    inverse6 = np.where(r < 2.5, r**-6, 0)
    forces = -(24 * inverse6 * (2 * inverse6 - 1) / r**2)[..., None] * separations(last)
    assert loads(last)["force"] == pytest.approx(forces.sum(axis=1), abs=1e-5 * abs(forces).max())
    assert loads(last)["energy"] == pytest.approx((2 * inverse6 * (inverse6 - 1)).sum(axis=1), abs=1e-4)
    ours = np.column_stack([loads(last)[column] for column in ["force", "energy", "stress"]])
    dumped = np.loadtxt((results.folder / "out.lammpstrj").read_text().splitlines()[-len(last) :])
    assert np.array_equal(dumped[:, -10:], ours)
    with gsd.fl.open(results.folder / "out.gsd", "r") as file:
        logged = [file.read_chunk(2, f"log/particles/{column}") for column in ["force", "energy", "stress"]]
    assert np.array_equal(np.column_stack(logged), np.float32(ours))


def check_contacts(results):
    table, frames = results.thermo("contacts.csv"), results.frames()
    check_totals(results, frames)
    for frame in frames[1:]:
        rows = {column: values[table["step"] == frame.info["Step"]] for column, values in table.items()}
        ids = frame.arrays.get("id", np.arange(len(frame)) + 1)
        first, second = np.nonzero(np.triu(overlaps(frame) > 0))
        assert len(first) > 10
        assert np.array_equal([rows["id"], rows["other"]], [ids[first], ids[second]])
        place, branch, force = (
            np.transpose([rows[prefix + axis] for axis in "xyz"]) for prefix in ["", "branch_", "force_"]
        )
        # Separations are in single precision.
        assert place == pytest.approx(frame.positions[first], abs=1e-6)
        assert branch == pytest.approx(separations(frame)[first, second], abs=1e-6)
        assert rows["overlap"] == pytest.approx(overlaps(frame)[first, second], abs=1e-6)
        assert rows["normal_force"] * rows["distance"] == pytest.approx(-(force * branch).sum(axis=1), abs=1e-9)
        sums = np.zeros((len(frame), 3))
        np.add.at(sums, first, force)
        np.add.at(sums, second, -force)
        assert sums == pytest.approx(frame.arrays["force"], abs=1e-6 * STIFFNESS)
    dumped = np.loadtxt((results.folder / "contacts.dump").read_text().splitlines()[-len(first) :])
    assert np.array_equal(dumped.T, list(rows.values())[2:])


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_contacts_are_the_overlaps_and_their_forces_those_on_the_grains(carom, ranks):
    launching.write_scene(carom, GRAINS)
    check_contacts(launching.run(carom, ranks))


def test_contacts_name_their_grains_after_others_are_absorbed(carom):
    launching.write_scene(carom, GRAINS + "walls: {z_min: {absorb: true}, z_max: {absorb: true}}")
    results = launching.run(carom, 1, "box.periodic=[true, true, false]")
    assert len(results.frames()[-1]) < 500
    check_contacts(results)


def test_loads_and_contacts_resume_to_the_bit_and_change_nothing(carom):
    launching.write_scene(carom, GRAINS)
    whole = launching.run(carom, 1)
    launching.run(carom, 1, "run.0.steps=30", folder="parts")
    parts = launching.run(carom, 1, folder="parts")
    for name in ["out.xyz", "contacts.csv", "contacts.dump"]:
        assert (parts.folder / name).read_bytes() == (whole.folder / name).read_bytes(), name
    assert launching.run(carom, 1, "output=[]").summary["state_hash"] == whole.summary["state_hash"]
