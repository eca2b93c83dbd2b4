"""LAMMPS, in double precision, as the judge of whole trajectories."""

import shutil
import subprocess

import ase.io
import numpy as np
import pytest

pytestmark = pytest.mark.skipif(not shutil.which("lmp"), reason="LAMMPS is not installed")

INPUT = """
read_data in.data
mass 1 1
mass 2 2
pair_style lj/cut 2.5
pair_coeff 1 1 1 1 2.5
pair_coeff 1 2 1.5 0.8 2
pair_coeff 2 2 0.5 0.88 2.2
pair_modify tail yes
neigh_modify delay 0 every 1 check yes
fix 1 all nve
thermo_style custom step temp pe press pxx pyy pzz pxy pxz pyz
thermo_modify norm no format float %.12g
run 100
print "$(temp) $(pe) $(press) $(pxx) $(pyy) $(pzz) $(pxy) $(pxz) $(pyz)" file thermo.txt
write_dump all custom out.dump id xu yu zu modify sort id format float %.12g
"""


def test_a_mixture_in_a_tilted_box_follows_lammps(carom):
    results = carom.run(
        box="{tilt: [0.1, -0.05, 0.08]}",
        types="{A: {}, B: {mass: 2}}",
        particles="[{lattice: fcc, cells: [5, 5, 6], density: 1, type: {A: 4, B: 1}, temperature: 2}]",
        forces="""
          - {pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5, tail: true}
          - {pair: lj, between: [A, B], epsilon: 1.5, sigma: 0.8, cutoff: 2, tail: true}
          - {pair: lj, between: [B, B], epsilon: 0.5, sigma: 0.88, cutoff: 2.2, tail: true}""",
        run="[{steps: 100}]",
    )
    first, last = results.frames()
    first.numbers = first.get_masses().astype(int)
    ase.io.write(carom.folder / "in.data", first, format="lammps-data")
    with (carom.folder / "in.data").open("a") as data:
        data.write(
            "\nVelocities\n\n" + "".join(f"{i + 1} {x} {y} {z}\n" for i, (x, y, z) in enumerate(first.arrays["velo"]))
        )
    subprocess.run(["lmp", "-screen", "none"], input=INPUT, text=True, cwd=carom.folder, check=True)

    # Rounding grows by chaos, and by pairs that cross the unshifted cutoff a step apart, each a kick of 2e-4.
    unwrapped = last.positions + last.arrays["map_shift"] @ last.cell[:]
    assert unwrapped == pytest.approx(np.loadtxt(carom.folder / "out.dump", skiprows=9)[:, 1:], abs=5e-4)
    columns = ["temperature", "potential_energy", "pressure"] + [
        f"pressure_{k}" for k in ["xx", "yy", "zz", "xy", "xz", "yz"]
    ]
    ours = [results.thermo()[column][-1] for column in columns]
    assert ours == pytest.approx(np.loadtxt(carom.folder / "thermo.txt"), rel=2e-5, abs=2e-4)
