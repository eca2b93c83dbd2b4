"""Grids and photons have what the other engines have: the same bits however they are run, files, and clear refusals."""

import json
import os
import signal
import subprocess

import h5py
import launching
import numpy as np
import pytest
from conftest import running
from PIL import Image

POST = {"post": {"sphere": {"center": [100, 50], "radius": 20}, "fields": {"u": 0.2}}}
PLANE = {"box": {"size": [300, 140], "periodic": [False, True]}, "walls": POST}
REACTION = {"initial": "random()*(x < 50)", "rate": "laplacian(u) + u*(1 - u)"}
PACKET = {
    "initial": "exp(-(x - 9)^2 - (y - 8)^2)",
    "schrodinger": {"mass": 1, "hbar": 1, "potential": "abs2(u) + cos(x)"},
}
LIGHT = {
    "box": {"size": [6, 6, 9], "periodic": [True, False, False]},
    "walls": {"eye": {"sphere": {"center": [1, 1, 1], "radius": 0.8}}},
    "photons": {
        "medium": {"absorption": 0.1, "scattering": 2},
        "regions": {"lens": {"sphere": {"center": [3, 3, 4], "radius": 2}, "index": 1.5}},
        "sources": [{"position": [3, 3, 0], "direction": [0, 0, 1]}],
        "speed": 1,
        "spacing": 0.5,
    },
}


def on_plane(u, **keys):
    return PLANE | {"grid": {"spacing": 1, "fields": {"u": u}} | keys}


def wave_function(**keys):
    return {"box": {"size": [16, 16]}, "grid": {"spacing": 0.125, "fields": {"u": PACKET}} | keys}


SYSTEMS = {
    "found": on_plane(REACTION),
    "noise": on_plane(REACTION | {"rate": "laplacian(u) + normal()*sin(t)"}, dt=0.0625, method="euler"),
    "wave": on_plane({"initial": "exp(-(x - 50)^2/30)", "acceleration": "laplacian(u) - sin(u)"}),
    "space": {
        "box": {"size": [30, 12, 50], "periodic": [True, True, False]},
        "grid": {
            "spacing": 1,
            "fields": {"u": {"initial": "normal()/9", "rate": "laplacian(u^3 - u - laplacian(u))/9"}},
        },
    },
    "line": {"box": {"size": [5000]}, "grid": {"spacing": 1, "fields": {"u": REACTION}, "method": "rk4", "dt": 0.125}},
    "quantum": wave_function(),
    "quantum-dt": wave_function(dt=1 / 256),
    "photons": LIGHT,
}


def write(carom, system, output=None, **keys):
    run = [{"photons": "2000*T"}] if "photons" in system else [{"time": 0.5}, {"time": "T"}]
    given = {"parameters": {"T": 2}, "run": run, "output": output or []} | system | keys
    return carom.scene(dynamics=None, **{key: json.dumps(value) for key, value in given.items()})


def schedule(system, period):
    return {"every": round(2000 * period)} if "photons" in system else {"interval": period}


def files(system):
    middle = [side / 3 for side in system["box"]["size"]]
    output = [{"fields": "f.pvd"}, {"probe": "p.csv", "points": [middle, [0] * len(middle)]}]
    more = [{"hits": "hits.csv", "walls": ["eye"]}, {"histogram": "h.csv", "range": [0, 30]}] * ("photons" in system)
    return [each | schedule(system, 0.5) for each in output] + more + [{"image": "i.png", "size": [200, 150]}]


def assert_same_files(first, second):
    names = [path.name for path in first.iterdir() if path.suffix in (".vti", ".png", ".csv") and path.stem != "thermo"]
    assert len(names) > 6
    for name in names:
        assert (first / name).read_bytes() == (second / name).read_bytes(), name


@pytest.mark.parametrize("system", SYSTEMS.values(), ids=SYSTEMS)
def test_threads_and_outputs_change_no_bit(carom, system):
    often = [{"thermo": "thermo.csv"} | schedule(system, 0.13)]
    runs = [
        carom.run_file(write(carom, system, output), "--threads", threads)
        for threads, output in [(1, [{"thermo": "thermo.csv"}]), (3, often), (2, often)]
    ]
    assert len({each.summary["state_hash"] for each in runs}) == 1
    assert (runs[1].folder / "thermo.csv").read_bytes() == (runs[2].folder / "thermo.csv").read_bytes()


@pytest.mark.parametrize("system", SYSTEMS.values(), ids=SYSTEMS)
def test_it_resumes_with_the_same_bits(carom, system):
    scene = write(carom, system, files(system))
    whole = carom.run_file(scene)
    carom("run", scene, "-o", "parts", "--device", carom.device, "--set", "T=1.25")
    carom("run", scene, "-o", "parts", "--device", carom.device, "--resume")
    assert whole.summary["state_hash"] in (carom.folder / "parts/summary.json").read_text()
    assert_same_files(whole.folder, carom.folder / "parts")


@pytest.mark.parametrize(("name", "length"), [("found", 400), ("photons", 400)])
def test_it_resumes_after_a_kill(carom, name, length):
    scene = write(carom, SYSTEMS[name], parameters={"T": length * (1 if carom.device != "gpu" else 30)})
    whole = carom.run_file(scene)
    command = [carom.program, "run", scene, "-o", "parts", "--device", carom.device]
    often = os.environ | {"CAROM_CHECKPOINT_SECONDS": "0.01"}
    with running(command, cwd=carom.folder, env=often, stderr=subprocess.PIPE, text=True) as process:
        launching.wait_until((carom.folder / "parts/checkpoint.previous.h5").exists, process)
        process.send_signal(signal.SIGKILL)
        process.wait()
    carom(*command[1:], "--resume")
    assert whole.summary["state_hash"] in (carom.folder / "parts/summary.json").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in SYSTEMS if "quantum" not in name])
def test_ranks_give_the_same_bits(carom, name):
    write(carom, SYSTEMS[name], files(SYSTEMS[name]))
    alone = launching.run(carom, 1)
    launching.run(carom, 3, "T=1.25", folder="parts")
    shared = launching.run(carom, 2, folder="parts")
    assert shared.summary["state_hash"] == alone.summary["state_hash"]
    assert_same_files(alone.folder, shared.folder)
    for column, values in alone.thermo().items():
        assert shared.thermo()[column][-1] == pytest.approx(values[-1], rel=1e-12)


@pytest.mark.parametrize("name", ["found", "quantum", "photons"])
def test_a_sweep_gives_the_bits_of_single_runs(carom, name):
    scene = write(carom, SYSTEMS[name])
    carom("sweep", scene, "--vary", "T=1,2", "-o", "swept", "--device", carom.device)
    summaries = "".join(path.read_text() for path in carom.folder.glob("swept/*/summary.json"))
    assert carom.run_file(scene).summary["state_hash"] in summaries


def from_file(carom, name, **keys):
    fields = {"u": {"initial": {"file": name} | keys, "rate": 0}, "twice": {"initial": "2*u", "rate": 0}}
    points = [[x + 0.5, y + 0.5] for y in range(2) for x in range(3)]
    system = {"box": {"size": [3, 2]}, "grid": {"spacing": 1, "fields": fields}}
    return write(carom, system, [{"probe": "p.csv", "points": points}])


def test_fields_come_from_npy_png_and_hdf5(carom):
    levels = np.array([[0, 51, 102], [153, 204, 255]], np.uint8)
    np.save(carom.folder / "a.npy", np.asfortranarray(levels / 255))
    picture = Image.fromarray(levels[::-1])
    picture.save(carom.folder / "gray.png")
    picture.convert("RGBA").save(carom.folder / "colour.PNG")
    picture.convert("P").save(carom.folder / "palette.png")
    Image.fromarray(levels[::-1].astype(np.uint16) * 257).save(carom.folder / "deep.png")
    with h5py.File(carom.folder / "one.h5", "w") as one, h5py.File(carom.folder / "two.h5", "w") as two:
        one["u"] = two["run/u"] = two["other"] = (levels / 255).astype(">f4")
    names = ["a.npy", "gray.png", "colour.PNG", "palette.png", "deep.png", "one.h5"]
    for name, keys in [*((name, {}) for name in names), ("two.h5", {"dataset": "run/u"})]:
        found = carom.run_file(from_file(carom, name, **keys)).thermo("p.csv")
        np.testing.assert_allclose(found["twice"][-6:], 0.4 * np.arange(6), atol=1e-6, err_msg=name)
    assert "give `dataset`" in carom("check", from_file(carom, "two.h5"), status=2).stderr
    picture.resize((4, 2)).save(carom.folder / "gray.png")
    assert (
        "is 4 by 2 pixels, and the grid 3 by 2 cells" in carom("check", from_file(carom, "gray.png"), status=2).stderr
    )
    np.save(carom.folder / "a.npy", levels.T)
    assert "has the shape (3, 2); give one of (2, 3)" in carom("check", from_file(carom, "a.npy"), status=2).stderr


REFUSED = [
    ("found", "grid.fields.u.rate=laplacian(w)", "'w' has no meaning here"),
    ("found", "grid.fields.u.rate=laplacain(u)", "did you mean 'laplacian'"),
    ("found", "grid.fields.u.rate=ddz(u)", "the box has no z axis"),
    ("found", "grid.fields.u.rate=diffuse(u)", "write diffuse(D, u)"),
    ("found", "grid.fields.u.rate=normal()", "give the grid a `dt`"),
    ("found", "grid.fields.u.initial=log(x - 5)", "'u' starts as"),
    ("found", "grid.fields.u.initial=ddx(x)", "an initial value cannot use ddx()"),
    ("found", "grid.fields.u.initial=my.png", "write {file: my.png}"),
    ("found", "grid.fields.u.phase=1", "'phase' has no use with 'rate'"),
    ("found", "grid.fields.v={initial: 0, next: v}", "only rates and accelerations can share a grid"),
    ("found", "grid.method=verlet", "use `rk4`"),
    ("found", "run=[{steps: 10}]", "give the stage a `time`, or the grid a `dt`"),
    ("found", "run.1.set={grid.spacing: 2}", "belongs to the initial state"),
    ("found", "walls.post.fields={v: 1}", "the grid has no field 'v'"),
    ("found", "walls.post.fields={u: }", "the wall gives 'u' no value"),
    ("found", "walls.post.fields={u: {flux: }}", "the wall gives 'u' no value"),
    ("found", "walls.post.absorb=true", "'absorb' takes up a wave"),
    ("found", "walls.post.velocity=[1, 0]", "is for particles or a fluid"),
    ("found", "view={vortices: true}", "is for a fluid"),
    ("line", "walls={dot: {sphere: {center: [1], radius: 1}}}", "a line has no walls but its ends"),
    ("wave", "grid.method=euler", "makes every wave grow"),
    ("quantum", "box.periodic=false", "needs a periodic box"),
    ("quantum", "grid.fields.u.schrodinger.potential=u^2", "'u' is complex; use abs2(u)"),
    ("quantum", "grid.fields.u.norm=2", "'norm' is for `imaginary_time`"),
    ("photons", "photons.medium.anisotropy=1", "give one from"),
    ("photons", "photons.sources.0.position=[1, 1, 1]", "lies inside the wall 'eye'"),
    ("photons", "photons.voxels={labels: [[[3]]], media: {1: {}}, spacing: 1}", "has the label 3; give it a medium"),
    ("photons", "photons.voxels={labels: [[[1]]], media: {1: {}}}", "not the proportions of the box"),
    ("photons", "run=[{time: 1}]", "write `photons: 1e6`"),
    ("photons", "output=[{hits: h.csv, walls: [eyes]}]", "did you mean 'eye'"),
    ("photons", "output=[{thermo: t.csv, interval: 1}]", "use `every`"),
]


@pytest.mark.parametrize(("name", "change", "message"), REFUSED, ids=[each[1] for each in REFUSED])
def test_a_fault_is_refused_with_its_remedy(carom, name, change, message):
    assert message in carom("check", write(carom, SYSTEMS[name]), "--set", change, status=2).stderr


@pytest.mark.parametrize(("name", "copies"), [("noise", 2), ("found", 2), ("space", 3), ("quantum-dt", 4)])
def test_a_grid_takes_only_the_copies_that_its_method_needs(carom, name, copies):
    system = SYSTEMS[name]
    dimensions = len(system["box"]["size"])
    side = 256 if dimensions == 3 else 4096
    large = {"box": {"size": [side * system["grid"]["spacing"]] * dimensions}, "walls": None}
    plan = carom("check", write(carom, system | large), "--device", carom.device).stdout
    megabytes = int(plan.partition("memory     about ")[2].split()[0])
    assert megabytes == pytest.approx(copies * 4 * side**dimensions / 1e6, abs=1)


@pytest.mark.parametrize(("height", "along", "misses"), [(0, -1, True), (20, 1, True), (0, 1, False), (20, -1, False)])
def test_a_beam_that_misses_the_box_has_a_warning(carom, height, along, misses):
    beam = f"photons.sources=[{{position: [3, 3, {height}], direction: [0, 0, {along}]}}]"
    assert ("does not enter the box" in carom("check", write(carom, LIGHT), "--set", beam).stderr) == misses


@pytest.mark.parametrize("key", ["walls.eye", "photons.regions.lens"])
def test_a_shape_far_from_the_box_has_a_warning(carom, key):
    told = carom("check", write(carom, LIGHT), "--set", f"{key}.sphere.center=[3, 3, 400]").stderr
    assert told.count("no light can reach") == 1
    assert f"'{key.rpartition('.')[2]}'" in told
