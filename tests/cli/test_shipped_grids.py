"""The shipped scenes of grids and photons do what their comments say."""

import json

import numpy as np
import pytest
from conftest import ROOT


def shipped(carom, name, *settings):
    results = carom.run_file(ROOT / f"scenes/{name}.yaml", *(f"--set={each}" for each in settings))
    assert results.summary["warnings"] == []
    return results.thermo()


def test_the_mixture_keeps_its_total_and_loses_free_energy(carom):
    found = shipped(carom, "cahn-hilliard", "n=64", "mean=0.1")
    np.testing.assert_allclose(found["c.total"], found["c.total"][0], rtol=1e-5)
    assert (np.diff(found["free_energy"]) < 0).all()
    assert found["c.max"][-1] > 0.95


def test_denoising_takes_away_most_of_the_error(carom):
    errors = shipped(carom, "denoising")["squared_error"]
    assert errors[-1] < errors[0] / 5


def test_the_packet_tunnels_as_its_plane_waves_do(carom):
    k = np.linspace(1.5, 2.5, 400)
    energy, weights = k**2 / 2, np.exp(-72 * (k - 2) ** 2)
    passes = 1 / (1 + 2.5**2 * np.sinh(np.sqrt(2 * (2.5 - energy) + 0j)) ** 2 / (4 * energy * (2.5 - energy))).real
    assert shipped(carom, "tunnelling")["passed"][-1] == pytest.approx(np.average(passes, weights=weights), rel=0.01)


def test_skin_reflects_fresnels_share_and_melanin_shades_the_vessel(carom):
    pale, dark = (shipped(carom, "skin", "count=2e4", f"melanin={each}", "output=[]") for each in (1.5, 10))
    assert pale["lost"][-1] == pytest.approx((0.4 / 2.4) ** 2, abs=4 * pale["lost.error"][-1])
    assert dark["vessel.absorbed"][-1] < pale["vessel.absorbed"][-1] / 2


def test_bench_times_grids_and_photons_beside_plain_loops(carom):
    reaction, cube = json.loads(carom("bench", "gray-scott-core", "cube60-core", "--json").stdout)
    assert {"cell_updates_per_second", "share_of_speed"} <= reaction.keys()
    assert {"photons_per_second", "share_of_speed"} <= cube.keys()
    assert abs(cube["relative_error"]) < 0.01
