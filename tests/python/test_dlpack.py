"""Arrays that stay on the device. Each library is tried where it is installed."""

import gc

import numpy as np
import pytest
from systems import SCENES, everything, scene

import carom


def take(library, array):
    module = pytest.importorskip(library)
    if library == "jax":
        module.config.update("jax_enable_x64", True)
    return (module.numpy if library == "jax" else module).from_dlpack(array)


def to_numpy(array):
    return np.array(array.tolist())


@pytest.fixture(params=["numpy", "cupy", "torch", "jax"])
def library(request, device, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    is_on_cpu = carom.Simulation(scene("liquid"), device).device == "cpu"
    if request.param == ("cupy" if is_on_cpu else "numpy"):
        pytest.skip("it cannot hold this device's arrays")
    return request.param


@pytest.mark.parametrize("name", SCENES)
def test_every_array_is_the_same_on_the_device_and_outlasts_its_simulation(device, library, name):
    with carom.Simulation(scene(name), device) as sim:
        sim.advance(steps=20)
        expected, sets = everything(sim), [sim.particles, sim.fields, sim.members, sim.box]
        taken = {(k, key): take(library, sets[k].device(key)) for k, key in expected}
        sim.run()
        everything(sim)
    gc.collect()
    for key, array in taken.items():
        np.testing.assert_array_equal(to_numpy(array), expected[key], err_msg=str(key))


def test_an_array_of_any_library_is_assigned(device, library):
    with carom.Simulation(scene("coupled"), device) as sim:
        for arrays in [sim.particles, sim.fields]:
            arrays["velocity"] = expected = (
                np.random.default_rng(1).normal(0, 0.01, arrays["velocity"].shape).astype(np.float32)
            )
            taken = take(library, arrays.device("velocity"))
            arrays["velocity"] = taken[..., [2, 0, 1]].swapaxes(0, -1).swapaxes(0, -1) * 2
            np.testing.assert_allclose(arrays["velocity"], 2 * expected[..., [2, 0, 1]], atol=1e-8)
            for bad in [taken[1:], taken * np.nan]:
                with pytest.raises(ValueError, match=r"shape|finite"):
                    arrays["velocity"] = bad


def test_it_waits_for_the_stream_of_another_library(device):
    torch = pytest.importorskip("torch")
    with carom.Simulation(scene("liquid"), device) as sim:
        if sim.device == "cpu":
            pytest.skip("streams need a GPU")
        expected = sim.particles["velocity"]
        with torch.cuda.stream(torch.cuda.Stream()):
            # Each operation is queued behind a tenth of a second, and its input is dropped at once.
            torch.cuda._sleep(200_000_000)
            doubled = torch.from_dlpack(sim.particles.device("velocity")) * 2
            reused = [sim.particles.device("position") for _ in range(4)]
            torch.cuda._sleep(200_000_000)
            sim.particles["velocity"] = (doubled.T.contiguous() * 2).T
        del reused
        np.testing.assert_array_equal(sim.particles["velocity"], 4 * expected)


def test_dropped_arrays_and_simulations_give_their_memory_back(device):
    cupy = pytest.importorskip("cupy")

    def make_and_drop(count):
        for _ in range(count):
            sim = carom.Simulation(carom.scenes / "melt.yaml", device)
            sim.particles.device("velocity").__dlpack__()
            cupy.from_dlpack(sim.particles.device("position"))
        return cupy.cuda.runtime.memGetInfo()[0]

    if carom.Simulation(scene("liquid"), device).device == "cpu":
        pytest.skip("it needs a GPU")
    # The two arrays take 1.5 MB. Other processes may take memory in some rounds, but a leak shows in all.
    free = [make_and_drop(100) for _ in range(11)]
    assert np.median(-np.diff(free)) < 10e6
