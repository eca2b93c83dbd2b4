"""Small runs of every kind, and direct sums over their frames, for the tests of what is measured on the device."""

FCC = "lattice: fcc, cells: [4, 4, 4], temperature: 2, type: {A: 3, B: 1}"
LJ = "[{pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5}]"
TYPES = "{A: {}, B: {mass: 2}}"
RUNS = {
    "tilted": {"box": "{tilt: [0.3, -0.15, 0.2]}", "particles": f"[{{{FCC}, density: 0.5}}]", "forces": LJ},
    "events": {"particles": f"[{{{FCC}, packing: 0.3}}]", "dynamics": "{method: events}"},
    "flat": {
        "box": "{size: [20, 18], tilt: [0.25]}",
        "particles": "[{random: 160, temperature: 2, type: {A: 3, B: 1}}]",
        "forces": LJ,
    },
    "slit": {
        "box": "{size: [8, 7, 9], periodic: [true, false, true]}",
        "particles": "[{random: 200, temperature: 2, type: {A: 3, B: 1}}]",
        "forces": LJ,
    },
    "breathing": {
        "particles": f"[{{{FCC}, density: 0.6}}]",
        "forces": LJ,
        "dynamics": "{method: verlet, dt: 0.005, thermostat: {method: nose_hoover, temperature: 2, tau: 0.5},"
        " barostat: {pressure: 3, tau: 1}}",
    },
}


def run(carom, name, outputs, samples=5, interval=0.1, trajectory="trajectory: out.xyz", **keys):
    entries = ", ".join(f"{{{output}, interval: {interval}}}" for output in [trajectory, *outputs])
    scene = {"types": TYPES, "run": f"[{{time: {interval}*{samples - 1}}}]", "output": f"[{entries}]"}
    results = carom.run(**scene | RUNS[name] | keys)
    frames = results.frames()
    assert len(frames) == samples
    return results, frames, frames[0].get_masses() == 2


def unwrapped(frame):
    return frame.positions + frame.arrays["map_shift"] @ frame.cell[:]


def separations(frame):
    """From each particle to the nearest image of each other, for those under half the box's width."""
    scaled = frame.get_scaled_positions(wrap=False)
    apart = scaled - scaled[:, None]
    return (apart - apart.round() * frame.pbc) @ frame.cell[:]
