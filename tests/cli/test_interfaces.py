"""Two phases against exact solutions, benchmarks and an experiment. Most scenes are in cells and steps."""

import numpy as np
import pytest
from flows import apart, ball, block, fields, reference, run

ROWS = {"thermo": "thermo.csv"}


def two_phases(tension, initial, density=1, viscosities=(0.1, 0.1), **keys):
    second = {"density": density, "kinematic_viscosity": viscosities[1], "surface_tension": tension, "initial": initial}
    return {"spacing": 1, "density": 1, "kinematic_viscosity": viscosities[0], "speed": 1e-3, "second": second} | keys


def contour(fraction):
    """The points at which the fraction is a half, between neighbouring cells, as (x, y[, z])."""
    logit = np.log(np.clip(fraction, 1e-6, 1 - 1e-6) / (1 - np.clip(fraction, 1e-6, 1 - 1e-6)))
    points = []
    for axis in range(logit.ndim):
        here, there = np.delete(logit, -1, axis), np.delete(logit, 0, axis)
        crosses = here * there < 0
        found = np.argwhere(crosses) + 0.5
        found[:, axis] += here[crosses] / (here - there)[crosses]
        points.append(found[:, ::-1])
    return np.concatenate(points)


def sphere_through(points):
    fit = np.linalg.lstsq(np.c_[2 * points, np.ones(len(points))], (points**2).sum(1), rcond=None)[0]
    return fit[:-1], np.sqrt(fit[-1] + fit[:-1] @ fit[:-1])


@pytest.mark.parametrize(
    ("d", "radius", "density", "viscosities"),
    [
        (2, 10, 1, (0.1, 0.1)),
        (2, 16, 1000, (0.1, 0.01)),
        (2, 13, 0.001, (0.01, 0.1)),
        (2, 12, 1, (0.002, 0.2)),
        pytest.param(3, 10, 1, (0.1, 0.1), marks=pytest.mark.slow),
        pytest.param(3, 11, 1000, (0.1, 0.01), marks=pytest.mark.long),
    ],
)
def test_a_drop_at_rest_has_laplaces_pressure_and_hardly_any_current(carom, d, radius, density, viscosities):
    side, tension = 2 * radius + 12, 0.005 * min(1, density) * (1 + 9 * (density > 1))
    center = side / 2 + np.random.default_rng(radius).uniform(-0.5, 0.5, d)
    fluid = two_phases(tension, ball(center, radius), density, viscosities)
    found = fields(run(carom, {"box": {"size": [side] * d}, "fluid": fluid, "run": [{"steps": 9000 // d}]}))
    jump = found["pressure"][found["second"] > 0.999].mean() - found["pressure"][found["second"] < 0.001].mean()
    assert jump == pytest.approx((d - 1) * tension / radius, rel=0.02)
    assert sphere_through(contour(found["second"]))[1] == pytest.approx(radius, rel=0.02)
    thickest = max(viscosities[0], density * viscosities[1])
    assert np.linalg.norm(found["velocity"], axis=-1).max() * thickest / tension == pytest.approx(0, abs=1e-3)


def sessile_drop(carom, angle, tilt, d=2):
    """The apparent angle of a drop that starts 15 degrees away."""
    normal = np.array([-np.sin(np.radians(tilt)), np.cos(np.radians(tilt)), 0][:d])
    area = 400 if d == 3 else 1500 if angle > 135 else 600
    start = np.radians(angle + (15 if angle <= 90 else -15))
    radius = np.sqrt(area / (start - np.sin(start) * np.cos(start)))
    width = 2 * np.ceil(np.sqrt(area) * (2 if angle < 45 else 1) + 8)
    size = [width, np.ceil(width * np.sin(np.radians(tilt)) + 1.2 * np.sqrt(area) + 10), width][:d]
    foot = np.array([width / 2, 2.3 + width / 2 * np.sin(np.radians(tilt)) if tilt else 0, width / 2][:d])
    floor = {"plane": {"point": list(foot), "normal": list(normal)}} if tilt else {}
    scene = {
        "box": {"size": size, "periodic": False},
        "walls": {"floor" if tilt else "y_min": floor | {"contact_angle": angle}},
        "fluid": two_phases(0.02, ball(foot - radius * np.cos(start) * normal, radius), viscosities=(0.03, 0.03)),
        "run": [{"steps": 24000 if d == 2 else 6000}],
    }
    results = run(carom, scene)
    points = contour(fields(results)["second"])
    center, radius = sphere_through(points[(points - foot) @ normal > 2])
    return np.degrees(np.arccos(-(center - foot) @ normal / radius))


ANGLES = [(angle, tilt, 2) for angle in [30, 60, 90, 120, 150] for tilt in [0, 17, 45]] + [(60, 17, 3), (125, 0, 3)]


@pytest.mark.parametrize(
    ("angle", "tilt", "d"),
    [
        pytest.param(*case, marks=pytest.mark.slow if case[:2] in [(30, 0), (120, 17)] else pytest.mark.long)
        for case in ANGLES
    ],
)
def test_a_drop_takes_its_contact_angle(carom, angle, tilt, d):
    assert sessile_drop(carom, angle, tilt, d) == pytest.approx(angle, abs=3)


@pytest.mark.parametrize(
    ("height", "density", "viscosities"),
    [
        (48, 1, (0.1, 0.01)),
        (48, 0.1, (0.1, 0.1)),
        pytest.param(48, 1, (0.2, 0.002), marks=pytest.mark.long),
        pytest.param(64, 10, (0.02, 0.2), marks=pytest.mark.slow),
        pytest.param(112, 0.001, (0.02, 0.2), marks=pytest.mark.long),
    ],
)
def test_layers_flow_as_poiseuille_says(carom, height, density, viscosities):
    """Where the densities differ too, the weight within the interface shears it, by an error of second order."""
    level, pull = 0.444 * height, 1e-7
    scene = {
        "box": {"size": [2, height], "periodic": [True, False]},
        "fluid": two_phases(1e-5, f"y > {level}", density, viscosities, acceleration=[pull, 0]),
        "run": [{"time": 0.8 * height**2 / min(viscosities)}],
    }
    y = np.linspace(0, height, 2 * 100 * height + 1)[1::2]
    weight = pull * np.where(y > level, level + density * (y - level), y)
    fluidity = 1 / np.where(y > level, density * viscosities[1], viscosities[0])
    want = np.cumsum((np.average(weight, weights=fluidity) - weight) * fluidity)[49::100] / 100
    assert apart(fields(run(carom, scene))["velocity"][:, 0, 0], want) == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize(("d", "radius"), [(2, 18), pytest.param(3, 14, marks=pytest.mark.long)])
def test_a_drop_oscillates_with_rayleighs_period(carom, d, radius):
    tension, density, side = 1, 100, 2 * radius + 16
    rate = np.sqrt(tension / radius**3 * (6 / (density + 1) if d == 2 else 24 / (3 * density + 2)))
    axes = zip("xyz", radius * 1.06 ** np.array([1, -1] if d == 2 else [1, -0.5, -0.5]), strict=False)
    initial = " + ".join(f"({name}/{half})^2" for name, half in axes) + " < 1"
    scene = {
        "box": {"size": [side] * d, "origin": [-side / 2] * d},
        "fluid": two_phases(tension, initial, density, (0.02, 0.004)),
        "run": [{"time": 2.7 * np.pi / rate}],
        "output": [ROWS | {"interval": 0.01 / rate}],
    }
    thermo = run(carom, scene).thermo()
    late = thermo["time"] > 1.5 * np.pi / rate
    assert thermo["time"][late][thermo["fluid_kinetic_energy"][late].argmin()] * rate == pytest.approx(
        2 * np.pi, rel=0.03
    )


@pytest.mark.long
@pytest.mark.parametrize(("angle", "thinner"), [(45, 1), (60, 10)])
def test_a_slit_fills_as_washburn_says(carom, angle, thinner):
    """The fluid ahead resists too: (μ₂ x + μ₁ (L - x)) dx/dt = σ H cos θ / 6."""
    length, height, tension, thick = 1400, 14, 0.01, 0.1
    walls = {name: {"contact_angle": angle} for name in ["y_min", "y_max"]}
    scene = {
        "box": {"size": [length, height], "periodic": False},
        "walls": walls | {"x_min": {"pressure": 0, "second": True}, "x_max": {"pressure": 0}},
        "fluid": two_phases(tension, "x < 1000", 1, (thick / thinner, thick)),
        "run": [{"time": 90000}],
        "output": [ROWS | {"interval": 45000}],
    }
    thermo = run(carom, scene).thermo()
    x, t = thermo["second.volume"][[1, -1]] / height, thermo["time"][[1, -1]]
    work = thick * (x**2 / 2 + (length * x - x**2 / 2) / thinner)
    assert np.diff(work)[0] / np.diff(t)[0] == pytest.approx(tension * height * np.cos(np.radians(angle)) / 6, rel=0.05)


@pytest.mark.slow
@pytest.mark.parametrize(("case", "end", "heights", "speeds"), [("1", 3, 0.01, 0.02), ("2", 2, 0.05, 0.05)])
def test_a_bubble_rises_as_in_hysings_benchmark(carom, case, end, heights, speeds):
    density, viscosity, tension = {"1": (100, 1, 24.5), "2": (1, 0.1, 1.96)}[case]
    fluid = two_phases(tension, ball([0.5, 0.5], 0.25), density, (0.01, viscosity / density))
    scene = {
        "box": {"size": [0.5, 2], "periodic": False},
        "walls": {"x_min": {"slip": True}, "x_max": {"slip": True}},
        "fluid": fluid | {"spacing": 1 / 128, "density": 1000, "speed": 0.5, "acceleration": [0, -0.98]},
        "run": [{"time": end}],
        "output": [ROWS | {"interval": 0.01}],
    }
    thermo = run(carom, scene).thermo()
    rows = [row for row in reference("rising-bubble.csv") if row["case"] == case and float(row["t"]) <= end]
    t, height, speed = (np.array([float(row[name]) for row in rows]) for name in ["t", "y_centre", "rise_speed"])
    assert np.interp(t, thermo["time"], thermo["second.center_y"]) == pytest.approx(height, rel=heights)
    assert np.interp(t, thermo["time"], thermo["second.velocity_y"]) == pytest.approx(speed, rel=speeds)


@pytest.mark.long
def test_a_dam_breaks_as_martin_and_moyce_saw(carom):
    a, g, cells = 0.05715, 9.81, 32
    unit = np.sqrt(a / (2 * g))
    fluid = two_phases(0.072, block([0, 0], [a, 2 * a]), 998, (1.5e-5, 1e-6))
    scene = {
        "box": {"size": [16 * a, 2.5 * a], "periodic": False},
        "fluid": fluid
        | {"spacing": a / cells, "density": 1.2, "speed": 2.5, "acceleration": [0, -g], "smagorinsky": 0.1},
        "run": [{"time": 9.6 * unit}],
        "output": [{"fields": "f.pvd", "interval": 0.8 * unit}],
    }
    results = run(carom, scene)
    fronts = [contour(fields(results, frame)["second"][:4])[:, 0].max() / cells for frame in range(13)]
    rows = [row for row in reference("dam-break.csv") if row["a_inches"] == "2.25"]
    t, front = (np.array([float(row[name]) for row in rows]) for name in "TZ")

    def misses(shift):
        return np.interp(t - shift, 0.8 * np.arange(13), fronts) / front - 1

    shift = min(np.linspace(-0.3, 0.3, 13), key=lambda shift: abs(misses(shift)).max())
    assert misses(shift) == pytest.approx(0, abs=0.15)
