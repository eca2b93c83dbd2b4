"""Photon transport, against published values and exact ones."""

import itertools

import numpy as np
import pytest
from grids import finished, random_shape, reference

import carom

FACES = [f"{axis}_{side}" for axis in "xyz" for side in ("min", "max")]


def shine(device, size, count, periodic=False, walls=None, output=None, folder=None, **photons):
    """The light of every run must add up."""
    box = {"size": size, "periodic": periodic}
    scene = {"carom": 1, "box": box, "walls": walls, "photons": photons, "run": [{"photons": count}], "output": output}
    sim = finished(carom.Simulation(scene, device, output=folder))
    shares = [value for name, value in sim.thermo.items() if name in ("absorbed", "lost") or name.endswith(".received")]
    assert sum(shares) == pytest.approx(1, abs=1e-12)
    return sim


def slab(device, depth, count, start=0, **photons):
    photons = {"sources": [{"position": [0.5, 0.5, start], "direction": [0, 0, 1]}]} | photons
    return shine(device, [1, 1, depth], count, [True, True, False], **photons)


def assert_agrees(found, name, value, error=0.0):
    assert abs(found[name] - value) <= 3 * np.hypot(found[f"{name}.error"], error) + 1e-6, (name, found[name], value)


def medium(*values):
    return dict(zip(["absorption", "scattering", "anisotropy", "index"], values, strict=False))


def layer(low, high, *values):
    return {"block": {"min": [0, 0, low], "max": [1, 1, high]}} | medium(*values)


LAYERS = {"middle": layer(0.1, 0.2, 1, 10, 0), "last": layer(0.2, 0.4, 2, 10, 0.7)}
SLABS = {
    "slab": (0.02, 0, {"medium": medium(10, 90, 0.75)}),
    "half_space": (5, -1, {"medium": medium(10, 90, 0, 1.5)}),
    "half_space_matched": (5, 0, {"medium": medium(10, 90)}),
    "layers": (0.4, -1, {"medium": medium(1, 100, 0.9, 1.37), "regions": LAYERS}),
}


@pytest.mark.parametrize("case", SLABS)
def test_slabs_agree_with_the_reference(device, case):
    depth, start, photons = SLABS[case]
    found = slab(device, depth, 300000, start, outside_index=1, **photons).thermo
    index = photons["medium"].get("index", 1)
    assert_agrees(found, "lost", ((index - 1) / (index + 1)) ** 2)
    found["z_min.received"] += found["lost"] * (case == "half_space")
    for row in reference("photon-slab.csv"):
        for face, key in [("z_min", "R"), ("z_max", "T")]:
            if row["case"] == case and row[key]:
                assert_agrees(found, f"{face}.received", float(row[key]), float(row[f"d{key}"] or 0.001))


BALL = {"ball": {"sphere": {"center": [30, 30, 30], "radius": 15}} | medium(0.002, 5, 0.9, 1)}
SHEET = [{"region": {"block": {"min": [10, 10, -10], "max": [50, 50, -10]}}, "direction": [0, 0, 1]}]
CUBES = {
    "cube60": {},
    "cube60b": {"outside_index": 1},
    "cubesph60b": {"outside_index": 1, "regions": BALL},
    "cube60planar": {"outside_index": 1, "sources": SHEET},
}


@pytest.mark.parametrize("case", CUBES)
def test_cubes_agree_with_the_reference(device, case):
    photons = {"medium": medium(0.005, 1, 0.01, 1.37), "speed": 299.8, "max_time": 5, "cells": [60, 60, 60]}
    photons["sources"] = [{"position": [29, 29, 0], "direction": [0, 0, 1]}]
    sim = shine(device, [60, 60, 60], 150000, **photons | CUBES[case])
    # MCX counts the light as it enters, after the face has reflected its part.
    entered = 1 - (0.37 / 2.37) ** 2 * (case == "cube60planar")
    for row in reference("photon-cube60.csv"):
        if row["case"] == case:
            assert_agrees(sim.thermo, "absorbed", entered * float(row["absorbed"]), float(row["error"] or 0.001))
    if case != "cubesph60b":
        assert 0.005 * sim.fields["fluence"].sum(dtype=float) == pytest.approx(sim.thermo["absorbed"], rel=1e-3)


def test_beers_law_holds_in_the_light_received_and_in_the_fluence(device):
    sim = slab(device, 2, 200000, medium=medium(1.5), regions={"dark": layer(1, 2, 7)}, cells=[20, 20, 40])
    assert_agrees(sim.thermo, "z_max.received", np.exp(-8.5))
    assert_agrees(sim.thermo, "dark.absorbed", np.exp(-1.5) - np.exp(-8.5))
    edges = np.exp(-1.5 * np.linspace(0, 1, 21))
    np.testing.assert_allclose(sim.fields["fluence"].sum((1, 2))[:20] / 400, -np.diff(edges) / 0.075, rtol=5e-4)


@pytest.mark.parametrize("degrees", [0, 56.31, 80])
def test_a_plate_of_glass_has_fresnels_reflectance(device, degrees):
    into, out = np.radians(degrees), np.arcsin(np.sin(np.radians(degrees)) / 1.5)
    a, b = np.cos(into), np.cos(out)
    once = (((a - 1.5 * b) / (a + 1.5 * b)) ** 2 + ((b - 1.5 * a) / (b + 1.5 * a)) ** 2) / 2
    sources = [{"position": [0.5, 0.5, 0.1], "direction": [np.sin(into), 0, a]}]
    found = slab(device, 1, 100000, regions={"glass": layer(0.3, 0.6, 0, 0, 0, 1.5)}, sources=sources).thermo
    assert_agrees(found, "z_min.received", 2 * once / (1 + once))


def cube_mesh(low, high):
    faces = [[0, 1, 3], [0, 3, 2], [4, 7, 5], [4, 6, 7], [0, 5, 1], [0, 4, 5]]
    faces += [[2, 3, 7], [2, 7, 6], [0, 2, 6], [0, 6, 4], [1, 7, 3], [1, 5, 7]]
    return {"mesh": {"vertices": list(itertools.product([low, high], repeat=3)), "faces": faces}}


def test_a_cube_is_the_same_as_a_block_a_mesh_and_voxels(device):
    inner, labels = medium(1, 3, 0.5, 1.5), np.pad(np.full((4, 4, 4), 7), 2)
    forms = [
        {"regions": {"label_7": {"block": {"min": [0.25] * 3, "max": [0.75] * 3}} | inner}},
        {"regions": {"label_7": cube_mesh(0.25, 0.75) | inner}},
        {"voxels": {"labels": labels, "media": {7: inner}}},
        {"voxels": {"labels": np.full((1, 1, 1), 7), "media": {7: inner}, "origin": [0.25] * 3, "spacing": 0.5}},
    ]
    sources = [{"position": [0.4, 0.45, 0], "direction": [0, 0, 1], "cone": 20}]
    found = [shine(device, [1] * 3, 50000, medium=medium(0.1, 1), sources=sources, **form).thermo for form in forms]
    for other, name in itertools.product(found[1:], ["label_7.absorbed", "z_max.received", "x_min.received"]):
        assert_agrees(other, name, found[0][name], found[0][f"{name}.error"])


@pytest.mark.parametrize("seed", range(8))
def test_in_equilibrium_the_fluence_goes_as_the_square_of_the_index_in_any_shape(device, seed):
    """Then absorption in proportion to the emission leaves the radiance over n^2 uniform."""
    rng = np.random.default_rng(seed)
    shape = random_shape(rng, 3, 1)
    if seed % 2:
        shape["union"].append(cube_mesh(0.1, 0.35) | {"rotate": {"axis": [1, 2, 3], "angle": 10 * seed}})
    whole, index = {"block": {"min": [0] * 3, "max": [1] * 3}}, rng.uniform(1.2, 1.8)
    keys = {"medium": medium(2, 3, 0.5), "sources": [{"region": whole}]}
    walls = {face: {"reflectance": 1} for face in FACES}
    volume = shine(device, [1] * 3, 100000, walls=walls, regions={"part": shape}, **keys).thermo["part.absorbed"]
    keys["sources"].append({"region": shape, "weight": volume * (index**2 - 1)})
    regions = {"part": shape | {"index": index, "scattering": 8}}
    found = shine(device, [1] * 3, 100000, walls=walls, regions=regions, **keys).thermo
    assert found["absorbed"] == 1
    assert found["part.absorbed"] == pytest.approx(volume * index**2 / (1 + volume * (index**2 - 1)), rel=0.03)


@pytest.mark.parametrize("inside", [{"block": {"min": [0.25] * 3, "max": [0.75] * 3}}, cube_mesh(0.25, 0.75)])
def test_no_photon_leaks_or_hangs_at_an_edge_or_a_corner(device, inside):
    aims = [aim for aim in itertools.product([-1, 0, 1], repeat=3) if any(aim)]
    sources = [{"position": [0.5] * 3, "direction": aim} for aim in aims] + [{"position": [0.5] * 3}]
    walls = {"mirror": inside | {"hollow": True, "reflectance": 1}}
    assert shine(device, [1] * 3, 5000, walls=walls, medium=medium(0.05), sources=sources).thermo["absorbed"] == 1
    regions = {"glass": inside | medium(0.05, 0, 0, 3)}
    trapped = shine(
        device, [1] * 3, 5000, regions=regions, sources=[{"position": [0.5] * 3, "direction": [1, 0.9, 0.8]}]
    )
    assert trapped.thermo["glass.absorbed"] == 1
    assert (
        shine(device, [1] * 3, 5000, medium=medium(0.05, 0, 0, 3), outside_index=1, sources=sources).thermo["absorbed"]
        > 0.5
    )


@pytest.mark.filterwarnings("ignore:.*does not enter the box")
def test_detectors_receive_their_solid_angles_and_sources_their_weights(device):
    walls = {"ball": {"sphere": {"center": [5, 5, 8], "radius": 1}}, "z_min": {"reflectance": 0.25}}
    sources = [{"position": [5, 5, 5], "weight": 3}, {"position": [1, 1, 5], "direction": [0, 0, -1], "cone": 1}]
    sources.append({"position": [-1, 5, 5], "direction": [-1, 0, 0]})
    found = shine(device, [10] * 3, 200000, walls=walls, sources=sources).thermo
    assert_agrees(found, "lost", 0.2)
    assert_agrees(found, "z_min.received", 0.75 * (0.6 / 6 + 0.2))
    assert_agrees(found, "ball.received", 0.6 * (1 - np.sqrt(8 / 9) + 0.25 * (1 - np.sqrt(168 / 169))) / 2)


def test_the_errors_are_the_spread_over_seeds(device):
    scene = {"carom": 1, "box": {"size": [1, 1, 1], "periodic": False}, "run": [{"photons": 3000}]}
    scene["photons"] = {"medium": medium(1, 5), "sources": [{"position": [0.5] * 3}]}
    rows = [finished(carom.Simulation(scene | {"seed": seed}, device)).thermo for seed in range(100)]
    for name in ("absorbed", "x_max.received"):
        assert np.std([row[name] for row in rows]) == pytest.approx(
            np.mean([row[f"{name}.error"] for row in rows]), rel=0.2
        )


def test_hits_and_their_histogram_have_the_times_of_flight(device, tmp_path):
    output = [
        {"hits": "hits.csv"},
        {"histogram": "times.csv", "of": "time", "range": [0, 4], "bins": 8, "walls": ["z_max"]},
    ]
    keys = {"medium": medium(0.3, 1, 0.8, 1.5), "speed": 2, "max_time": 3}
    found = slab(device, 1, 20000, output=output, folder=tmp_path / "out", **keys).thermo
    hits = carom.load(tmp_path / "out").table("hits.csv")
    assert (np.diff(hits["photon"]) > 0).all()
    np.testing.assert_allclose(hits["weight"], np.exp(-0.3 * hits["path"] / 1.5), rtol=1e-5)
    passed = hits["wall"] == "z_max"
    assert hits["weight"][passed].sum() / 20000 == pytest.approx(found["z_max.received"], rel=1e-6)
    assert (hits["time"][passed].min(), hits["time"].max()) == pytest.approx((0.75, 3), abs=0.01)
    assert np.mean(hits["time"][passed] < 0.750001) * passed.mean() == pytest.approx(np.exp(-1), abs=0.02)
    density = np.histogram(hits["time"][passed], 8, (0, 4), weights=hits["weight"][passed], density=True)[0]
    np.testing.assert_allclose(carom.load(tmp_path / "out").table("times.csv")["density"], density, atol=1e-3)
    received = carom.load(tmp_path / "out").table("times.csv")["received"]
    assert received.sum() == pytest.approx(found["z_max.received"], rel=1e-5)
    assert found["lost"] > 0


def test_a_medium_that_never_ends_a_photon_is_an_error(device):
    sources = [{"position": [0.5] * 3}]
    with pytest.raises(carom.SceneError, match="nothing ever ends a photon"):
        shine(device, [1] * 3, 100, True, medium=medium(0, 1), sources=sources)
    with pytest.raises(carom.RunError, match=r"total reflection.*give that an `absorption`, or give a `max_time`"):
        shine(device, [1] * 3, 100, medium=medium(0, 0, 0, 2), outside_index=1, sources=sources)


def test_stages_add_up_until_one_changes_the_scene_or_is_accurate_enough(device):
    photons = {"medium": medium(1, 1), "sources": [{"position": [0.5, 0.5, 0], "direction": [0, 0, 1]}]}
    run = [{"photons": 4000}, {"photons": 1e6, "until": "absorbed.error < 1e-3"}]
    run.append({"photons": 10, "set": {"photons.medium.scattering": 0}})
    sim = carom.Simulation(
        {"carom": 1, "box": {"size": [1] * 3, "periodic": False}, "photons": photons, "run": run}, device
    )
    assert finished(sim).thermo["absorbed"] == pytest.approx(1 - np.exp(-1), rel=1e-6)
    assert 20000 < sim.step < 100000
