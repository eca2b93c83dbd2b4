"""Under shear, outputs show velocities with the flow, and displacements go on smoothly as the box flips."""

import numpy as np
import pytest
from launching import run, write_scene
from measuring import unwrapped

RATE, PERIOD = 1.5, 0.1
SCENE = f"""
box: {{size: [8, 9, 14], origin: [1, -2, 3], tilt: [0.1, 0, 0]}}
particles: [{{random: 500, temperature: 1}}]
forces: [{{pair: wca, epsilon: 1, sigma: 1}}]
dynamics: {{method: verlet, dt: 0.004, shear_rate: {RATE}, thermostat: {{method: langevin, temperature: 1, tau: 0.5}}}}
run: [{{steps: 400}}]
output:
  - {{trajectory: out.xyz, every: 25}}
  - {{msd: msd.csv, every: 25}}
  - {{scattering: fs.csv, q: 2, every: 25}}
  - {{profile: profile.csv, axis: y, bins: 6, every: 25}}
  - {{histogram: speeds.csv, of: velocity_x, range: [-15, 15], bins: 10, every: 25}}
"""


@pytest.mark.parametrize("ranks", [1, 2])
def test_curves_follow_the_frames_through_flips(carom, ranks):
    write_scene(carom, SCENE)
    results = run(carom, ranks)
    frames = results.frames()
    assert sum(np.diff([frame.cell[1, 0] for frame in frames]) < 0) >= 2
    paths = np.array([unwrapped(frame) - frame.info["Origin"] for frame in frames])
    strides = {1: 1, 2: 1, 3: 1, 4: 1, 6: 2, 8: 2, 12: 4, 16: 4}
    moves = []
    for lag, step in strides.items():
        carried = paths[:-lag:step] + RATE * PERIOD * lag * paths[:-lag:step, :, [1]] * [1, 0, 0]
        moves.append(np.linalg.norm(paths[lag::step] - carried, axis=2))
    assert moves[0].max() < 1.5
    # The strain of a step may be in single precision.
    assert results.thermo("msd.csv")["msd"] == pytest.approx([(move**2).mean() for move in moves], rel=1e-5)
    assert results.thermo("fs.csv")["fs"] == pytest.approx(
        [np.sinc(2 * move / np.pi).mean() for move in moves], abs=1e-5
    )

    y, speed = (
        np.concatenate([frame.arrays[name][:, k] for frame in frames[1:]])
        for name, k in [("positions", 1), ("velo", 0)]
    )
    assert np.polyfit(y - frames[0].info["Origin"][1], speed, 1) == pytest.approx([RATE, 0], abs=0.15)
    counts, sums = (np.histogram(y, 6, (-2, 7), weights=weights)[0] for weights in [None, speed])
    assert results.thermo("profile.csv")["velocity_x"] == pytest.approx(sums / counts, abs=1e-9)
    assert results.thermo("speeds.csv")["density"] == pytest.approx(
        np.histogram(speed, 10, (-15, 15))[0] / 3 / len(speed)
    )


def test_they_resume_to_the_bit_after_a_flip(carom):
    write_scene(carom, SCENE)
    whole = run(carom, 1)
    run(carom, 1, "run.0.steps=175", folder="parts")
    parts = run(carom, 1, folder="parts")
    for name in ["out.xyz", "msd.csv", "fs.csv", "profile.csv"]:
        assert (parts.folder / name).read_bytes() == (whole.folder / name).read_bytes(), name
