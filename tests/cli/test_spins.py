"""The spins of grains survive each format."""

import numpy as np
import pytest

CONTACT = "[{contact: hooke, stiffness: 1e3, restitution: 0.8, friction: 0.5}]"
# GSD holds the angular momentum and the moment of inertia, each in single precision. The others hold every digit.
FORMATS = {"xyz": 0, "lammpstrj": 0, "data": 0, "gsd": 3e-7}


@pytest.mark.parametrize(("size", "spin"), [("[5, 5, 5]", "[1, -2, 3]"), ("[9, 9]", "3")], ids=["3d", "2d"])
@pytest.mark.parametrize("ending", FORMATS)
def test_spins_are_read_back_as_they_were_written(carom, ending, size, spin):
    first = carom.run(
        box=f"{{size: {size}}}",
        types="{A: {density: 2}}",
        particles=f"[{{random: 40, diameter: {{uniform: [0.7, 1.1]}}, temperature: 1, angular_velocity: {spin}}}]",
        forces=CONTACT,
        dynamics="{method: verlet, dt: 0.002}",
        run="[{steps: 500}]",
        output=f"[{{trajectory: out.xyz}}, {{trajectory: saved.{ending}}}]",
    )
    written = first.frames()[-1].arrays["angular_velocity"]
    assert len(np.unique(written[:, 2])) > 20, "too few have collided for their spins to differ"
    again = carom.run(particles=f"[{{file: {first.folder.name}/saved.{ending}}}]", forces=CONTACT)
    assert again.frames()[0].arrays["angular_velocity"] == pytest.approx(written, rel=FORMATS[ending], abs=0)
    assert again.thermo()["rotational_energy"][0] == pytest.approx(first.thermo()["rotational_energy"][-1], rel=1e-6)


@pytest.mark.parametrize("thermostat", ["null", "{method: nose_hoover, temperature: 0.5, tau: 1}"])
def test_like_grains_move_to_the_same_bits_in_a_vector_or_after_it(carom, thermostat):
    """A CPU moves eight at once, and the rest singly."""
    positions = [[3 * k + 1.5, 2, 0.6] for k in range(11)] + [[0.5, 6, 4]]
    last = carom.run(
        box="{size: [33, 8, 8], periodic: [true, true, false]}",
        types="{A: {density: 1.7, diameter: 0.9}}",
        particles=f"[{{positions: {positions}, velocities: {[[1.1, 0, -0.3]] * 11 + [[-1, 0.3, 1]]}}}]",
        forces=CONTACT[:-1] + ", {gravity: [0.3, 0.1, -1]}]",
        dynamics=f"{{method: verlet, dt: 0.001, thermostat: {thermostat}}}",
        run="[{steps: 1500}]",
    ).frames()[-1][:11]
    assert abs(last.arrays["angular_velocity"][0, 1]) > 0.1
    for values in last.arrays["angular_velocity"], last.get_velocities(), last.positions[:, 1:]:
        assert (values == values[0]).all()
