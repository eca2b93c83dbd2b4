"""What passes through a plane, against what passes the openings and against exact flows."""

import numpy as np
import pytest


def run(carom, planes, **keys):
    """Returns the last thermo row, and the last row of each plane."""
    output = [{"flux": f"{k}.csv"} | plane for k, plane in enumerate(planes)]
    results = carom.run(dynamics=None, output=output, **keys)
    tables = [results.thermo(name) for name in ["thermo.csv", *(each["flux"] for each in output)]]
    return [{name: column[-1] for name, column in table.items()} for table in tables]


def plane(point, normal, **keys):
    return {"plane": {"point": point, "normal": normal}} | keys


def test_a_channel_passes_what_enters_it(carom):
    thermo, inlet, across, backward, tilted, steep, half = run(
        carom,
        [
            plane([0, 0], [1, 0]),
            plane([2.03, 0], [1, 0]),
            plane([2.5, 0], [-3, 0]),
            plane([2, 0.5], [1, 0.6]),
            plane([2, 0.5], [1, -2]),
            plane([2.03, 0], [1, 0], within={"block": {"min": [0, 0], "max": [4, 0.33]}}),
        ],
        box="{size: [4, 1], periodic: false}",
        walls='{x_min: {inflow: ["0.6*y*(1 - y)", 0], scalars: {dye: 2}}, x_max: {pressure: 0}}',
        fluid="{spacing: 1/16, density: 5, kinematic_viscosity: 0.02, speed: 0.15, "
        "scalars: {dye: {diffusivity: 0.01, initial: 2}}}",
        run="[{time: 1000, until: {steady: 1e-5}}]",
    )
    rate = thermo["x_max.flow_rate"]
    assert [inlet["flow_rate"], across["flow_rate"], -backward["flow_rate"]] == pytest.approx(3 * [rate], rel=1e-3)
    assert [tilted["flow_rate"], steep["flow_rate"]] == pytest.approx(2 * [rate], rel=0.01)
    assert half["flow_rate"] == pytest.approx(0.6 * (0.33**2 / 2 - 0.33**3 / 3), rel=0.01)
    # An edge is placed to half of 1/64 of a cell.
    areas = [each["area"] for each in (inlet, across, tilted, steep, half)]
    assert areas == pytest.approx([1, 1, np.hypot(1, 0.6), np.hypot(1, 2), 0.33], abs=1 / 16 / 64)
    assert inlet["pressure"] == pytest.approx(thermo["x_min.pressure"], rel=1e-3)
    assert across["pressure"] - backward["pressure"] == pytest.approx(12 * 5 * 0.02 * rate * 0.47, rel=0.01)
    assert [across["dye.flux"], across["dye.mean"]] == pytest.approx([thermo["x_max.dye_flux"], 2], rel=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_a_round_pipe_passes_what_enters_it(carom, seed):
    random = np.random.default_rng(seed)
    radius, center = random.uniform(6, 9), [20, *random.uniform(9.5, 10.5, 2).tolist()]
    normal = [1, *random.uniform(-0.8, 0.8, 2).tolist()]
    bore = {"cylinder": {"center": center, "axis": [1, 0, 0], "radius": radius, "length": 40}}
    thermo, end, across, narrowed, tilted = run(
        carom,
        [
            plane([40, 0, 0], [1, 0, 0]),
            plane(center, [1, 0, 0]),
            plane(center, [1, 0, 0], within=bore),
            plane(center, normal),
        ],
        box="{size: [40, 20, 20], periodic: false}",
        walls={"x_min": {"pressure": 1e-3}, "x_max": {"pressure": 0}, "pipe": bore | {"hollow": True}},
        fluid="{spacing: 1, dt: 1, density: 1, kinematic_viscosity: 0.125}",
        run="[{steps: 2000}]",
    )
    rate, area = thermo["x_max.flow_rate"], np.pi * radius**2
    assert [across["flow_rate"], narrowed["flow_rate"]] == pytest.approx(2 * [rate], rel=1e-3)
    assert tilted["flow_rate"] == pytest.approx(rate, rel=0.01)
    assert [end["area"], across["area"], tilted["area"]] == pytest.approx(
        [area, area, area * np.linalg.norm(normal)], rel=2e-3
    )


def test_branches_are_picked_out_by_shapes(carom):
    """Slits under one pressure drop pass flows in the ratio of the cubes of their widths."""
    thermo, both, lower, upper = run(
        carom,
        [
            plane([20, 0], [1, 0]),
            plane([20, 0], [1, 0], within={"sphere": {"center": [20, 4], "radius": 7}}),
            plane([20, 0], [1, 0.3], within={"plane": {"point": [0, 11], "normal": [0, -1]}}),
        ],
        box="{size: [40, 28], periodic: false}",
        walls="{x_min: {pressure: 1e-3}, x_max: {pressure: 0}, divider: {block: {min: [-1, 9.8], max: [41, 12.3]}}}",
        fluid="{spacing: 1, dt: 1, density: 1, kinematic_viscosity: 0.125}",
        run="[{steps: 3000}]",
    )
    assert both["flow_rate"] == pytest.approx(thermo["x_max.flow_rate"], rel=1e-3)
    exact = 1e-3 / 40 / (12 * 0.125) * np.array([9.8, 15.7]) ** 3
    assert [lower["flow_rate"], upper["flow_rate"]] == pytest.approx(exact, rel=0.01)
    assert [both["area"], lower["area"]] == pytest.approx([25.5, 9.8], abs=1 / 64)


def test_a_scalar_is_weighted_by_the_flow(carom):
    """By hand: over 0 < y < 1, u = y and c = y have a flux of 1/3, and a mean of 2/3."""
    _, row = run(
        carom,
        [plane([0.3, 0, 0.2], [1, 0, 0])],
        box="{size: [0.5, 1, 0.25]}",
        fluid="{spacing: 1/32, kinematic_viscosity: 0.1, speed: 1, velocity: [y, 0, 0], "
        "scalars: {c: {diffusivity: 0.1, initial: y}}}",
    )
    # The midpoint rule leaves a quarter of the spacing's square.
    assert [row["flow_rate"], row["c.flux"], row["c.mean"]] == pytest.approx([1 / 8, 1 / 12, 2 / 3], rel=3e-4)
