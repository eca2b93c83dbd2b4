"""Rates on a grid, against exact solutions and plain NumPy."""

import numpy as np
import pytest
from grids import finished, grid, order, random_shape

import carom


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_diffusion_is_of_second_order_with_the_default_step(device, dimensions):
    mode = "*".join(f"sin(2*pi*{axis})" for axis in "xyz"[:dimensions])
    errors = []
    for n in (10, 20, 40):
        fields = {"u": {"initial": mode, "rate": "0.01*laplacian(u)"}}
        sim = finished(grid(device, [1] * dimensions, [n] * dimensions, fields))
        exact = np.prod(np.sin(2 * np.pi * np.array(sim.fields.coordinates())), axis=0)
        errors.append(np.std(sim.fields["u"] - exact * np.exp(-0.04 * np.pi**2 * dimensions)))
    assert order(errors) == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("rate", ["diffuse(a, b, c, u)", "ddx(a*ddx(u) + b*ddy(u)) + ddy(b*ddx(u) + c*ddy(u))"])
def test_a_rotated_tensor_is_of_second_order(device, rate):
    turn = np.array([[np.cos(0.5), -np.sin(0.5)], [np.sin(0.5), np.cos(0.5)]])
    tensor = turn @ np.diag([1, 0.1]) @ turn.T
    parameters = {"a": tensor[0, 0], "b": tensor[0, 1], "c": tensor[1, 1]}
    errors = []
    for n in (40, 80, 160):
        fields = {"u": {"initial": "exp(-(x^2 + y^2)/2)", "rate": rate}}
        sim = finished(grid(device, [20, 20], [n, n], fields, 0.5, origin=-10, parameters=parameters))
        place, spread = np.stack(sim.fields.coordinates(), -1), np.eye(2) + tensor
        exact = np.exp(-np.sum(place @ np.linalg.inv(spread) * place, -1) / 2) / np.sqrt(np.linalg.det(spread))
        errors.append(np.abs(sim.fields["u"] - exact).max())
    assert order(errors) == pytest.approx(2, abs=0.1)


def test_a_tensor_in_space_spreads_the_second_moments_exactly(device):
    fields = {"u": {"initial": "exp(-(x^2 + y^2 + z^2)/2)", "rate": "diffuse(1, 0.3, -0.2, 0.7, 0.1, 0.5, u)"}}
    sim = finished(grid(device, [20] * 3, [30] * 3, fields, 0.5, origin=-10, precision="double"))
    place, u = np.array(sim.fields.coordinates()), sim.fields["u"]
    moments = np.einsum("azyx,bzyx,zyx->ab", place, place, u) / u.sum()
    np.testing.assert_allclose(moments, np.eye(3) + [[1, 0.3, -0.2], [0.3, 0.7, 0.1], [-0.2, 0.1, 0.5]], atol=1e-5)


def test_values_held_on_a_curved_wall_are_of_second_order(device):
    exact = "exp(-2*t)*sin(x + 0.3)*cos(y)"
    walls = {"rim": {"sphere": {"center": [0.02, 0.01], "radius": 0.93}, "hollow": True, "fields": {"u": exact}}}
    errors = []
    for n in (16, 32, 64):
        fields = {"u": {"initial": exact, "rate": "laplacian(u)"}}
        sim = finished(grid(device, [2, 2], [n, n], fields, 0.3, origin=-1, periodic=False, walls=walls))
        x, y = sim.fields.coordinates()
        errors.append(np.abs(sim.fields["u"] - np.exp(-0.6) * np.sin(x + 0.3) * np.cos(y))[~sim.fields["solid"]].max())
    assert order(errors) > 1.8
    assert errors[-1] < 2e-4


def test_layers_conduct_in_series(device):
    walls = {"x_min": {"fields": {"T": 300}}, "x_max": {"fields": {"T": 301}}}
    fields = {"T": {"initial": 300, "rate": "diffuse(x < 0.5 ? 1 : 0.1, T)"}}
    sim = finished(grid(device, [1], [20], fields, 5, periodic=False, walls=walls, precision="double"))
    (x,) = sim.fields.coordinates()
    np.testing.assert_allclose(sim.fields["T"], 300 + np.where(x < 0.5, x, 10 * x - 4.5) / 5.5, atol=1e-6)


def test_a_diffusivity_from_an_array_conducts_in_series_too(device):
    barrier = {"initial": 1.0 * (np.arange(20) != 10), "rate": 0}
    fields = {"T": {"initial": "x < 0.5", "rate": "diffuse(k, T)"}, "k": barrier}
    sim = finished(grid(device, [1], [20], fields, 1, periodic=False))
    np.testing.assert_array_equal(sim.fields["T"], np.arange(20) < 10)


@pytest.mark.parametrize("keys", [{}, {"method": "rk4"}, {"method": "euler", "dt": 1e-4}], ids=str)
def test_changes_below_the_rounding_of_a_field_add_up(device, keys):
    # Newton's cooling of a thin plate at 303 K, beside a weak source at 310 K.
    walls = {"x_max": {"fields": {"T": {"flux": "0.003*(293 - T)"}}}}
    fields = {"T": {"initial": 303, "rate": "laplacian(T)"}, "S": {"initial": 310, "rate": 0.01}}
    sim = finished(grid(device, [1], [40], fields, 3, periodic=False, walls=walls, **keys))
    assert 303 - sim.thermo["T.total"] == pytest.approx(10 * (1 - np.exp(-0.009)), rel=0.03)
    assert sim.thermo["S.total"] - 310 == pytest.approx(0.03, rel=0.15)


@pytest.mark.parametrize("rate", ["u", "-laplacian(u)"])
def test_endless_growth_ends_the_run(device, rate):
    with pytest.raises(carom.RunError, match="has grown without bound"):
        finished(grid(device, [1], [10], {"u": {"initial": "random()", "rate": rate}}, 100))


def test_a_diffusivity_that_follows_the_field_gives_barenblatts_front(device):
    fields = {"u": {"initial": "max(0, 1 - x^2/12)", "rate": "diffuse(2*u, u)"}}
    sim = finished(grid(device, [20], [400], fields, 7, origin=-10))
    (x,) = sim.fields.coordinates()
    np.testing.assert_allclose(sim.fields["u"], np.maximum(0, 1 - x**2 / 48) / 2, atol=3e-3)


def test_a_given_flux_enters_through_the_true_area(device):
    walls = {
        "ball": {"sphere": {"center": [0.5, 0.51, 0.49], "radius": 0.3}, "fields": {"u": {"flux": 2}}},
        "z_max": {"fields": {"u": {"flux": "x*t"}}},
    }
    fields = {"u": {"initial": 0, "rate": "0.1*laplacian(u)"}}
    sim = finished(grid(device, [1] * 3, [32] * 3, fields, 0.2, periodic=False, walls=walls))
    assert sim.thermo["u.total"] == pytest.approx(2 * 4 * np.pi * 0.09 * 0.2 + 0.5 * 0.02, rel=0.01)


def test_a_flux_may_follow_the_field(device):
    walls = {"x_min": {"fields": {"u": 1}}, "x_max": {"fields": {"u": {"flux": "-3*u"}}}}
    sim = finished(
        grid(device, [1], [100], {"u": {"initial": 0, "rate": "laplacian(u)"}}, 2, periodic=False, walls=walls)
    )
    np.testing.assert_allclose(sim.fields["u"], 1 - 0.75 * sim.fields.coordinates()[0], atol=5e-3)


CONSERVED = [
    (2, "diffuse(1 + u^2 + sin(x), u)"),
    (2, "diffuse(1 + x/9, 0.4, 0.6, u) - ddx(0.5*u) - ddy(u*sin(x))"),
    (2, "laplacian(u^3 - u - 0.1*laplacian(u))"),
    (3, "diffuse(1 + (x > y), u)"),
]


@pytest.mark.parametrize(("dimensions", "rate"), CONSERVED)
def test_walls_of_any_shape_keep_the_total_to_rounding(device, dimensions, rate):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        n = 70 if dimensions == 2 else 24
        plate = {"block": {"min": [3.03] + [1] * (dimensions - 1), "max": [3.03] + [8] * (dimensions - 1)}}
        walls = {"solid": random_shape(rng, dimensions, 10), "plate": plate}
        fields = {"u": {"initial": "random()", "rate": rate}}
        periodic = (rng.random(dimensions) < 0.5).tolist()
        sim = grid(
            device, [10] * dimensions, [n] * dimensions, fields, 0.1, periodic=periodic, walls=walls, precision="double"
        )
        before = sim.thermo["u.total"]
        assert finished(sim).thermo["u.total"] == pytest.approx(before, rel=1e-13)
        assert not sim.fields["u"][sim.fields["solid"]].any()
        assert sim.fields["u"][~sim.fields["solid"]].std() < 0.27


def test_fishers_front_has_its_speed(device):
    fields = {"u": {"initial": "x < 5", "rate": "0.5*laplacian(u) + 2*u*(1 - u)"}}
    sim = grid(device, [160], [1600], fields, 60, periodic=False)
    sim.advance(time=40)
    before = sim.thermo["u.total"]
    assert (finished(sim).thermo["u.total"] - before) / 20 == pytest.approx(2, rel=0.02)
    assert sim.thermo["u.min"] >= 0


@pytest.mark.parametrize("method", [None, "euler", "rk4"])
def test_a_found_step_follows_reactions_that_start_from_nothing(device, method):
    fields = {
        "a": {"initial": 1e-9, "rate": "a*(1 - a)"},
        "b": {"initial": 0, "rate": "t > 3 && t < 3.5"},
        "c": {"initial": 0, "rate": "b"},
        "d": {"initial": 1, "rate": "-1000*(d - cos(t)) - sin(t)"},
    }
    sim = finished(grid(device, [1], [1], fields, 21, method=method, precision="double"))
    exact = [1 / (1 + 1e9 * np.exp(-21)), 0.5, 0.125 + 0.5 * 17.5, np.cos(21)]
    assert [sim.thermo[f"{name}.total"] for name in fields] == pytest.approx(
        exact, rel=2e-3 if method == "euler" else 1e-5
    )


def laplacian(u):
    return sum(np.roll(u, by, axis) - u for by in (1, -1) for axis in range(u.ndim))


def ddx(u):
    return (np.roll(u, -1, -1) - np.roll(u, 1, -1)) / 2


def numpy_rates(state):
    u, v = state
    return np.array([-0.02 * laplacian(laplacian(u) + v**2) + v, 0.1 * laplacian(v) - u * ddx(v)])


def numpy_step(method, y, h):
    k1 = numpy_rates(y)
    if method == "euler":
        return y + h * k1
    if method == "rk3":
        k2 = numpy_rates(y + h * k1)
        return y + h / 6 * (k1 + k2 + 4 * numpy_rates(y + h / 4 * (k1 + k2)))
    k2 = numpy_rates(y + h / 2 * k1)
    k3 = numpy_rates(y + h / 2 * k2)
    return y + h / 6 * (k1 + 2 * k2 + 2 * k3 + numpy_rates(y + h * k3))


@pytest.mark.parametrize("method", ["euler", "rk3", "rk4"])
@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_each_method_agrees_with_numpy_on_grids_of_any_size(device, dimensions, method):
    rng = np.random.default_rng(dimensions)
    for most in (
        [[3], [5000], [2100]]
        if dimensions == 1
        else [[3, 3], [450, 140]]
        if dimensions == 2
        else [[3] * 3, [100, 50, 40]]
    ):
        cells = [int(rng.integers(each // 2, each + 1)) for each in most]
        state = rng.random((2, *cells[::-1]))
        fields = {
            "u": {"initial": state[0], "rate": "-0.02*laplacian(laplacian(u) + v^2) + v"},
            "v": {"initial": state[1], "rate": "0.1*laplacian(v) - u*ddx(v)"},
        }
        sim = finished(grid(device, cells, cells, fields, [{"steps": 11}], method=method, dt=0.1, precision="double"))
        for _ in range(11):
            state = numpy_step(method, state, 0.1)
        np.testing.assert_allclose([sim.fields["u"], sim.fields["v"]], state, atol=1e-13)


def test_noise_is_white_and_new_at_every_step(device):
    fields = {"u": {"initial": 0, "rate": "normal()/sqrt(0.01)"}}
    u = finished(grid(device, [300, 200], [300, 200], fields, 2, dt=0.01)).fields["u"]
    assert u.var() == pytest.approx(2, rel=0.02)
    assert max(abs(np.mean(u * np.roll(u, 1, axis))) for axis in (0, 1)) < 0.03


@pytest.mark.parametrize(
    ("rate", "dt"), [("laplacian(u)", 0.26), ("diffuse(x < 8 ? 1 : 0.1, u)", 0.4), ("-3*ddx(u)", 2)]
)
def test_an_unstable_step_ends_the_run_with_the_remedy(device, rate, dt):
    sim = grid(device, [16, 16], [16, 16], {"u": {"initial": "random()", "rate": rate}}, 900, dt=dt, method="euler")
    with pytest.raises(carom.RunError, match=r"unstable.*remove it to let Carom find the step"):
        sim.run()


@pytest.mark.parametrize("rate", ["u^2", "sqrt(0.5 - t)"])
def test_equations_without_a_solution_end_the_run(device, rate):
    sim = grid(device, [4], [4], {"u": {"initial": 2, "rate": rate}})
    with pytest.raises(carom.RunError, match=r"by time 0\.(5|49999).* grown without bound, or is not a number"):
        sim.run()


def test_equations_need_no_meaning_after_their_stage(device):
    sim = finished(grid(device, [1], [1], {"u": {"initial": 0, "rate": "sqrt(1 - t)"}}))
    assert sim.thermo["u.total"] == pytest.approx(2 / 3, rel=1e-4)
