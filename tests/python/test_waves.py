"""Accelerations, automata and wave functions on a grid."""

import numpy as np
import pytest
from grids import finished, grid, order, random_shape, reference
from scipy.special import j0, j1, jn_zeros


@pytest.mark.parametrize("nodes", [0, 1])
def test_the_modes_of_a_round_drum_are_of_second_order(device, nodes):
    k = jn_zeros(nodes, 1)[0] / 0.9
    walls = {"rim": {"sphere": {"center": [0, 0], "radius": 0.9}, "hollow": True, "fields": {"u": 0}}}
    errors = []
    for n in (24, 48, 96):
        x, y = np.meshgrid(*[(np.arange(n) + 0.5) * 2 / n - 1] * 2)
        r = np.hypot(x, y)
        mode = (j1(k * r) * x / r if nodes else j0(k * r)) * (r < 0.9)
        fields = {"u": {"initial": mode, "acceleration": "laplacian(u)"}}
        # At a node in time, the error is that of the frequency.
        sim = finished(grid(device, [2, 2], [n, n], fields, 4.5 * np.pi / k, origin=-1, periodic=False, walls=walls))
        errors.append(abs(np.sum(sim.fields["u"] * mode) / np.sum(mode**2)))
    assert order(errors) == pytest.approx(2, abs=0.2)
    assert errors[-1] < 4e-3


@pytest.mark.parametrize("method", [None, "rk4"])
@pytest.mark.parametrize("dimensions", [1, 2])
def test_an_absorbing_face_returns_under_a_hundredth_of_a_pulse(device, dimensions, method):
    fields = {"u": {"initial": "exp(-((x - 50)/3)^2/2)", "acceleration": "4*laplacian(u)"}}
    walls = {"x_min": {"absorb": True}, "x_max": {"absorb": True}}
    size, observe = [100, 8][:dimensions], {"energy": "u.rate^2 + 4*ddx(u)^2"}
    sim = grid(device, size, size, fields, 45, periodic=False, walls=walls, observe=observe, method=method)
    before = sim.thermo["energy"]
    assert finished(sim).thermo["energy"] < 1e-3 * before


def test_a_source_sends_the_wave_of_dalembert(device):
    fields = {"u": {"initial": 0, "acceleration": "laplacian(u)"}}
    walls = {"x_min": {"fields": {"u": "sin(t)^3"}}, "x_max": {"absorb": True}}
    sim = finished(grid(device, [10], [400], fields, 25, periodic=False, walls=walls))
    np.testing.assert_allclose(sim.fields["u"], np.sin(25 - sim.fields.coordinates()[0]) ** 3, atol=2e-3)


def test_a_damped_oscillator_has_a_step_that_resolves_it(device):
    fields = {"u": {"initial": 0, "initial_rate": 1, "acceleration": "1e-6*laplacian(u) - 100*u - 0.4*u.rate"}}
    sim = finished(grid(device, [1], [4], fields, 3))
    frequency = np.sqrt(100 - 0.04)
    assert sim.thermo["u.total"] == pytest.approx(np.exp(-0.6) * np.sin(3 * frequency) / frequency, abs=1e-4)


def test_waves_among_any_walls_stay_bounded(device):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        walls = {"held": random_shape(rng, 2, 10) | {"fields": {"u": 0}}, "free": random_shape(rng, 2, 10)}
        fields = {"u": {"initial": "normal()", "acceleration": "diffuse(1 + (x > 5), u)"}}
        sim = grid(device, [10, 10], [48, 48], fields, 400, periodic=False, walls=walls, observe={"square": "u^2"})
        before = sim.thermo["square"]
        assert 0.3 < finished(sim).thermo["square"] / before < 0.8


LIFE = "around(a) == 3 || (a && around(a) == 2)"


@pytest.mark.parametrize(("pattern", "n"), [("diehard", 128), ("r-pentomino", 1024), ("acorn", 4096)])
def test_life_has_the_known_populations(device, pattern, n):
    rows = [row for row in reference("life.csv") if row["pattern"] == pattern]
    seed = np.array([[letter == "O" for letter in line] for line in rows[0]["seed"].split("/")])
    cells = np.zeros((n, n), bool)
    cells[n // 2 : n // 2 + len(seed), n // 2 : n // 2 + seed.shape[1]] = seed
    sim = grid(device, [n, n], [n, n], {"a": {"initial": cells, "next": LIFE}}, [{"steps": 1e12}])
    for row in rows:
        sim.advance(steps=int(row["generation"]) - sim.step, progress=False)
        assert sim.thermo["a.total"] == int(row["population"])


@pytest.mark.parametrize("cells", [[50], [31, 17], [9, 8, 7]])
def test_around_counts_all_neighbours_and_nothing_beyond_a_face(device, cells):
    start = np.random.default_rng(1).integers(0, 9, cells[::-1])
    sim = finished(grid(device, cells, cells, {"a": {"initial": start, "next": "around(a)"}}, periodic=False))
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(start, 1), [3] * len(cells))
    np.testing.assert_array_equal(sim.fields["a"], windows.reshape(*start.shape, -1).sum(-1) - start)


SPARSE = {
    "gliders": ([900, 500], {"a": {"initial": "(x < 30 || x > 880) && y < 40 && random() < 0.4", "next": LIFE}}, {}),
    "front": (
        [700, 400],
        {"a": {"initial": "x^2 + y^2 < 50", "rate": "diffuse(a > 0.01, a) + a*(a > 0.1)*(1 - a)"}},
        {},
    ),
    "light": ([200, 90, 90], {"a": {"initial": "x + y + z < 3", "next": "around(a) > 0"}}, {}),
    "wave": ([9000], {"a": {"initial": "abs(x - 2000) < 9", "acceleration": "laplacian(a)"}}, {"dt": 0.9}),
}


@pytest.mark.parametrize(("cells", "fields", "keys"), SPARSE.values(), ids=SPARSE)
def test_skipping_tiles_changes_no_bit(device, monkeypatch, cells, fields, keys):
    hashes = set()
    for switch in "01":
        monkeypatch.setenv("CAROM_NO_SKIPPING", switch)
        sim = grid(
            device,
            cells,
            cells,
            fields,
            40 if len(cells) == 3 else 300,
            **keys,
            tolerance=None if keys or "next" in fields["a"] else 0.01,
        )
        sim.advance(time=17)
        hashes.add(finished(sim).summary["state_hash"])
    assert len(hashes) == 1


def wave_function(initial, potential, phase=0, **keys):
    return {"initial": initial, "phase": phase, "schrodinger": {"mass": 1, "hbar": 1, "potential": potential} | keys}


@pytest.mark.parametrize(
    "row",
    [
        pytest.param(row, marks=[pytest.mark.slow] * (row["dimensions"] == "3"))
        for row in reference("gross-pitaevskii.csv")
    ],
    ids=lambda row: f"{row['dimensions']}d-{row['beta']}",
)
def test_ground_states_agree_with_the_reference(device, row):
    d = int(row["dimensions"])
    side, n = {1: (32, 255), 2: (20, 75), 3: (13.5, 35)}[d]
    fields = {"psi": wave_function("exp(-square/8)", "square/2 + beta*abs2(psi)", imaginary_time=True)}
    keys = {"define": {"square": "+".join(f"{axis}^2" for axis in "xyz"[:d])}, "observe": {"width": "square*abs2(psi)"}}
    parameters = {"beta": float(row["beta"])}
    time = 8 if row["beta"] in ("0", "3.1371") else 4
    sim = finished(
        grid(
            device,
            [side] * d,
            [n] * d,
            fields,
            time,
            origin=-side / 2,
            precision="double",
            parameters=parameters,
            **keys,
        )
    )
    found = [sim.thermo["psi.energy"], sim.thermo["psi.chemical_potential"], np.sqrt(sim.thermo["width"])]
    assert [*found, abs(sim.fields["psi"]).max()] == pytest.approx(
        [float(row[key]) for key in ("E", "mu", "r_rms", "f0")], rel=1e-4
    )


@pytest.mark.parametrize(("precision", "drift"), [("float", 5e-3), ("double", 1e-10)])
def test_a_soliton_keeps_its_shape_and_its_norm(device, precision, drift):
    fields = {"psi": wave_function("1/cosh(x)", "-abs2(psi)", phase="pi/4*x")}
    sim = grid(device, [64], [512], fields, [{"steps": 10000}], origin=-32, dt=0.002, precision=precision)
    before = sim.thermo
    (x,) = finished(sim).fields.coordinates()
    assert sim.thermo["psi.norm"] == pytest.approx(before["psi.norm"], rel=drift)
    np.testing.assert_allclose(abs(sim.fields["psi"]), 1 / np.cosh(x - 5 * np.pi), atol=max(drift, 2e-5))
    assert before["psi.energy"] == pytest.approx((np.pi / 4) ** 2 - 1 / 3, rel=1e-5)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_packet_in_a_turning_trap_follows_the_classical_orbit(device, dimensions):
    square = "+".join(["(x - 10)^2", "y^2", "z^2"][:dimensions])
    packet = f"exp(-({square} - 4*(x - 10) + 4))"
    fields = {"psi": wave_function(packet, f"2*({square})", mass=4, hbar=2, rotation=0.7)}
    size, origin = [12, 10, 6][:dimensions], [4, -5, -3][:dimensions]
    observe = {"across": "(x - 10)*abs2(psi)", "up": "y*abs2(psi)"}
    sim = grid(device, size, [4 * each for each in size], fields, 2, origin=origin, observe=observe)
    before, after = sim.thermo, finished(sim).thermo
    centre = complex(after["across"], after["up"]) / after["psi.norm"]
    assert centre == pytest.approx(2 * np.cos(2) * np.exp(-1.4j), abs=1e-3)
    assert after["psi.energy"] == pytest.approx(before["psi.energy"], rel=1e-3)


def test_a_vortex_has_one_quantum_and_components_share_their_energy(device):
    fields = {
        "a": wave_function("sqrt((x^2 + y^2)/pi)*exp(-(x^2 + y^2)/2)", "3*abs2(b)", "atan2(y, x)", rotation=0.5),
        "b": wave_function("exp(-(x^2 + y^2)/2)/sqrt(pi)", "3*abs2(a)"),
    }
    found = grid(device, [16, 16], [64, 64], fields, origin=-8).thermo
    assert found["a.angular_momentum"] == pytest.approx(1, rel=1e-5)
    assert found["a.energy"] + found["b.energy"] == pytest.approx(1 - 0.5 + 0.5 + 3 / (4 * np.pi), rel=1e-5)


def test_a_ground_state_stays_in_real_time_and_can_be_kicked(device):
    fields = {"psi": wave_function("exp(-x^2)", "x^2/2 + 5*abs2(psi)", imaginary_time=True) | {"norm": 2}}
    run = [{"time": 8}, {"time": 1 + np.pi / 2, "set": {"grid.fields.psi.schrodinger.imaginary_time": False}}]
    sim = grid(device, [24], [128], fields, run, origin=-12, observe={"moment": "x*abs2(psi)"})
    sim.advance(time=8)
    ground = sim.fields["psi.density"]
    sim.advance(time=1)
    np.testing.assert_allclose(sim.fields["psi.density"], ground, atol=5e-4)
    sim.fields["psi"] *= np.exp(1j * sim.fields.coordinates()[0])
    assert finished(sim).thermo["moment"] == pytest.approx(2, rel=1e-3)


@pytest.mark.parametrize("cells", [[16], [2048], [32, 1024], [512, 128], [64, 16, 256], [30, 21, 10]], ids=str)
def test_split_steps_agree_with_numpy(device, cells):
    rng, d = np.random.default_rng(1), len(cells)
    rotation, h = 0.01 * (d > 1), 0.3
    psi = rng.random(cells[::-1]) * np.exp(6j * rng.random(cells[::-1]))
    fields = {"psi": wave_function(abs(psi), "abs2(psi) + t*sin(x)", np.angle(psi), rotation=rotation)}
    sim = finished(grid(device, cells, cells, fields, 3 * h, origin=[-n / 2 for n in cells], dt=h, precision="double"))
    place = sim.fields.coordinates()
    for step in range(3):
        psi = psi * np.exp(-0.5j * h * (abs(psi) ** 2 + step * h * np.sin(place[0])))
        for axis in [*range(d), 0]:
            k = 2 * np.pi * np.fft.fftfreq(cells[axis]).reshape(-1, *[1] * axis)
            turning = rotation * k * (place[1] if axis == 0 else -place[0]) if axis < 2 and d > 1 else 0
            factor = np.exp(-1j * (h if axis else h / 2) * (k**2 / 2 + turning))
            psi = np.fft.ifft(factor * np.fft.fft(psi, axis=-1 - axis), axis=-1 - axis)
        psi = psi * np.exp(-0.5j * h * (abs(psi) ** 2 + (step + 1) * h * np.sin(place[0])))
    np.testing.assert_allclose(sim.fields["psi"], psi, atol=1e-12)
