"""A fluid's files, messages and shipped scenes."""

import json
import re
import struct
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLImageDataReader

CHANNEL = """carom: 1
box: {size: [2, 1], periodic: false}
walls:
  x_min: {inflow: [0.5, 0]}
  x_max: {pressure: 0}
  post: {sphere: {center: [0.7, 0.5], radius: 0.25}}
fluid: {spacing: 1/16, kinematic_viscosity: 0.1, speed: 1.5}
run: [{steps: 20}]
output: [{fields: flow.pvd, every: 10}]
"""


def write(carom, text):
    (carom.folder / "s.yaml").write_text(text)
    return "s.yaml"


def frames(collection):
    for entry in ElementTree.parse(collection).iter("DataSet"):
        reader = vtkXMLImageDataReader()
        reader.SetFileName(str(collection.parent / entry.get("file")))
        reader.Update()
        yield float(entry.get("timestep")), reader.GetOutput()


def array(image, name):
    return vtk_to_numpy(image.GetCellData().GetArray(name))


def centres(image):
    bounds = np.zeros((image.GetNumberOfCells(), 6))
    for cell, row in enumerate(bounds):
        image.GetCellBounds(cell, row)
    return bounds.reshape(-1, 3, 2).mean(axis=2)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_vtk_finds_the_values_at_their_places_and_times(carom, dimensions):
    def vector(*entries):
        return "[" + ", ".join(map(str, entries[:dimensions])) + "]"

    scene = f"""carom: 1
box: {{size: {vector(0.35, 0.2, 0.1)}, origin: {vector(-0.1, 2, 5)}}}
walls: {{ball: {{sphere: {{center: {vector(0.05, 2.1, 5.04)}, radius: 0.043}}}}}}
fluid: {{spacing: 0.01, dt: 0.002, kinematic_viscosity: 0.004, density: 900,
        velocity: {vector("x", "y - 2", "z - 5")}, pressure: 100*x + y}}
run: [{{steps: 7}}]
output: [{{fields: a&b.pvd, every: 3}}, {{probe: p.csv, points: [{vector(0.175, 2.055, 5.025)}]}}]
"""
    results = carom.run_file(write(carom, scene))
    series = list(frames(results.folder / "a&b.pvd"))
    assert [time for time, _ in series] == pytest.approx([0, 0.006, 0.012, 0.014])
    assert all(image.GetFieldData().GetArray("TimeValue").GetValue(0) == time for time, image in series)
    first, last = series[0][1], series[-1][1]
    place = centres(first)
    solid = np.linalg.norm((place - [0.05, 2.1, 5.04])[:, :dimensions], axis=1) < 0.043
    assert solid.any()
    assert (array(first, "solid") == solid).all()
    velocity = (place - [0, 2, 5 * (dimensions == 3)]) * ~solid[:, None]
    assert array(first, "velocity") == pytest.approx(velocity, abs=1e-6)
    assert array(first, "pressure") == pytest.approx((100 * place[:, 0] + place[:, 1]) * ~solid, abs=1e-4)
    energy = 900 * 0.01**dimensions * (array(last, "velocity").astype(float) ** 2).sum() / 2
    assert energy == pytest.approx(results.thermo()["fluid_kinetic_energy"][-1], rel=1e-6)
    probe = results.thermo("p.csv")
    assert list(probe) == ["time", "x", "y", "z", "velocity_x", "velocity_y", "velocity_z", "pressure"]
    cell = np.linalg.norm((place - [0.175, 2.055, 5.025])[:, :dimensions], axis=1).argmin()
    assert probe["pressure"][-1] == pytest.approx(array(last, "pressure")[cell], rel=1e-5)


def test_probes_follow_a_linear_field_up_to_the_walls(carom):
    line = "[{probe: p.csv, line: {from: [0, 0.5], to: [2, 0.5], count: 41}}]"
    settings = ["fluid.pressure=3*x + y", "run.0.steps=0", f"output={line}"]
    probe = carom.run_file(write(carom, CHANNEL), *(f"--set={s}" for s in settings)).thermo("p.csv")
    assert probe["x"] == pytest.approx(np.linspace(0, 2, 41))
    buried = abs(probe["x"] - 0.7) < 0.249
    assert probe["pressure"] == pytest.approx((3 * probe["x"] + 0.5) * ~buried, abs=1e-4)


def test_columns_summary_and_the_saved_scene(carom):
    results = carom.run_file(write(carom, CHANNEL))
    columns = list(results.thermo())
    assert columns[:4] == ["step", "time", "fluid_mass", "fluid_kinetic_energy"]
    assert [name for name in columns if "flow_rate" in name] == ["x_min.flow_rate", "x_max.flow_rate"]
    assert [name for name in columns if "torque_z" in name] == ["post.torque_z"]
    assert results.summary["stages"][0]["cell_updates_per_second"] > 0
    again = carom.run_file(results.folder / "scene.yaml", "--set", "output=[]")
    assert again.summary["state_hash"] == results.summary["state_hash"]
    assert carom.run_file("s.yaml", "--set", "run.0.steps=21").summary["state_hash"] != results.summary["state_hash"]


def test_overwriting_removes_the_earlier_frames(carom):
    carom("run", write(carom, CHANNEL), "-o", "out")
    carom("run", "s.yaml", "-o", "out", "--overwrite", "--set", "run.0.steps=5")
    assert sorted(path.name for path in (carom.folder / "out").glob("*.vti")) == ["flow_000000.vti", "flow_000001.vti"]


def test_check_gives_the_numbers_of_the_flow(carom):
    text = carom("check", write(carom, CHANNEL)).stdout
    for words in ["32 x 16", "post: 8 cells across", "Reynolds number 7.5", "Mach number 0.173", "time 0.82", "memory"]:
        assert words in text


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["box.size=[40, 1]"], "0.5 flows in and"),
        (["walls={y_max: {pressure: 0}}", "fluid.acceleration=[0, -10]"], "changed the fluid's mass by 6"),
    ],
)
def test_a_run_that_compresses_the_fluid_says_so(carom, settings, words):
    arguments = [f"--set={s}" for s in [*settings, "output=[]", "run.0.steps=1000"]]
    assert words in carom.run_file(write(carom, CHANNEL), *arguments).stderr


def test_an_unstable_run_stops_and_has_written_only_numbers(carom):
    settings = ["fluid.kinematic_viscosity=1e-7", "fluid.speed=0.3", "run.0.steps=1e4", "output.0.every=1"]
    process = carom("run", write(carom, CHANNEL), "-o", "out", *(f"--set={s}" for s in settings), status=1)
    assert re.search(r"unstable at time [\d.]+ \(step \d+\) at \([\d.]+, [\d.]+\).*; raise `speed`", process.stderr)
    assert json.loads((carom.folder / "out/summary.json").read_text())["status"] == "failed"
    assert np.isfinite(np.loadtxt(carom.folder / "out/thermo.csv", delimiter=",", skiprows=1)).all()
    images = [image for _, image in frames(carom.folder / "out/flow.pvd")]
    assert len(images) > 1
    assert all(np.isfinite(array(image, name)).all() for image in images for name in ["velocity", "pressure"])


@pytest.mark.parametrize(
    ("old", "new", "place", "words"),
    [
        ("spacing: 1/16", "spacing: 0.07", "7:18", "make that side 2.03"),
        ("spacing: 1/16", "cells: [32, 20]", "7:21", "must be cubes"),
        ("spacing: 1/16", "spacing: 1e-6", "7:8", "GB of memory"),
        ("spacing: 1/16", "spacing: 1e-9", "7:18", "in one unit"),
        (", speed: 1.5", "", "7:8", "add one of speed, dt, sound_speed"),
        ("speed: 1.5", "speed: 1.5, dt: 1", "7:62", "exclude each other"),
        ("speed: 1.5", "dt: 100", "7:54", "relaxation time comes to"),
        ("speed: 1.5", "speed: 1.5, storage: double", "7:71", "float, half"),
        ("speed: 1.5", "speed: 1.5, velocity: [sqrt(x-1), 0]", "7:73", "keep it finite"),
        ("speed: 1.5", "speed: 1.5, acceleration: [1/t, 0]", "7:77", "at t = 0"),
        ("periodic: false", "periodic: false, tilt: [0.1]", "2:38", "cannot tilt"),
        ("size: [2, 1], ", "", "2:1", "nothing gives the box its size"),
        ("carom: 1", "carom: 1\nparticles: [{random: 1}]", "8:1", "how the particles meet the fluid"),
        ("carom: 1", "carom: 1\nforces: [{gravity: [0, -1]}]", "2:1", "fluid.acceleration"),
        ("  x_max: {pressure: 0}\n", "", "4:3", "nowhere to go"),
        ("{pressure: 0}", "{pressure: 0.001}", "5:21", "give `fluid.density`"),
        ("{pressure: 0}", "{pressure: sin(t)}", "5:21", "give `fluid.density`"),
        ("steps: 20", "steps: 20, set: {walls.x_max.pressure: 1}", "8:47", "give `fluid.density`"),
        ("{pressure: 0}", "{pressure: 0, slip: true}", "5:11", "exclude each other"),
        ("{pressure: 0}", "{pressure: 0, ramp: t}", "5:24", "has none"),
        ("{pressure: 0}", "{pressure: 0, velocity: [0, 1]}", "5:24", "sticks to"),
        ("{pressure: 0}", "{pressure: 0, absorb: true}", "5:24", "is for particles"),
        ("{pressure: 0}", "{pressure: 0}\n  y_max: {velocity: [1, t]}", "6:3", "along its normal"),
        ("[0.5, 0]", "[log(y-0.5), 0]", "4:20", "keep it finite"),
        ("0.25}", "0.25}, inflow: [1, 0]", "6:54", "only a face"),
        ("radius: 0.25", "radius: 25", "3:1", "fill the whole box"),
        ("sphere: {center: [0.7, 0.5], radius: 0.25}", "block: {min: [-1, -1], max: [0.1, 2]}", "4:3", "covers all"),
        ("sphere: {center: [0.7, 0.5], radius: 0.25}", "block: {min: [1.9, -1], max: [3, 2]}", "5:3", "covers all"),
        ("steps: 20", "steps: 20, temperature: 1", "8:7", "is for particles"),
        ("steps: 20", "steps: 20, set: {fluid.density: 2}", "8:25", "initial state"),
        ("steps: 20", "steps: 20, until: {stedy: 1}", "8:27", "did you mean 'steady'"),
        ("fields: flow.pvd", "fields: flow.vtk", "9:19", "end its name with .pvd"),
        ("fields: flow.pvd", "trajectory: a.xyz", "9:11", "write `fields`"),
        ("fields: flow.pvd", "fields: flow.pvd, points: [[1, 1]]", "9:29", "no use with 'fields'"),
        ("fields: flow.pvd", "probe: a.csv", "9:10", "has no point"),
        ("fields: flow.pvd", "probe: a.csv, points: [[3, 0]]", "9:34", "outside the box"),
        ("fields: flow.pvd", "probe: thermo.csv, points: [[1, 0]]", "9:18", "another name"),
    ],
)
def test_a_fault_in_a_fluid_scene(carom, old, new, place, words):
    assert old in CHANNEL
    message = carom("check", write(carom, CHANNEL.replace(old, new)), status=2).stderr
    assert message.startswith(f"s.yaml:{place}: ")
    assert words in message


def test_an_absolute_pressure_is_refused(carom):
    settings = ["--set=walls.x_max.pressure=101325", "--set=fluid.density=1.2"]
    assert "relative to the fluid at rest" in carom("check", write(carom, CHANNEL), *settings, status=2).stderr


def test_the_keys_of_a_fluid_are_refused_for_particles(carom):
    keys = {"box": "{size: [5, 5], periodic: false}", "particles": "[{positions: [[1, 1]]}]"}
    assert "is for a fluid" in carom.refusal(**keys, walls="{x_min: {slip: true}}")
    assert "is for a fluid" in carom.refusal(**keys, output="[{fields: a.pvd}]")
    assert "has no fluid" in carom.refusal(**keys, run="[{steps: 1, set: {fluid.dt: 1}}]")


PERIODIC = "walls={post: {sphere: {center: [1, 0.5], radius: 0.25}}}", "box.periodic=true"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["fluid.speed=null", "fluid.dt=1/32", "fluid.kinematic_viscosity=0.005"], "Mach number of 0.43"),
        (["fluid.speed=null", "fluid.dt=0.02"], "far from 0.875"),
        (["fluid.speed=null", "fluid.dt=0.0005"], "give a `dt` of 0.004883"),
        (["fluid.kinematic_viscosity=1e-4"], "smagorinsky"),
        (["walls.post.sphere.radius=0.1"], "only 3.2 cells across"),
        (["box.size=[2, 0.125]", "walls={y_max: {velocity: [1, 0]}}"], "only 2 cells apart"),
        (["walls.post.sphere.center=[7, 5]"], "touches no fluid"),
        (["output=[{probe: p.csv, points: [[0, 0], [0.7, 0.5]]}]"], "point 1 of the probe"),
        (["output=[{probe: p.csv, line: {from: [0, 0], to: [0.7, 0.5], count: 9}}]"], "point 8 of the probe"),
        (["fluid.pressure=101325"], "relative to the fluid at rest"),
        (["fluid.storage=half", "walls.x_min.inflow=[0.002, 0]"], "too slow for `half`"),
        (["fluid.storage=half", "run.0.until={steady: 1e-6}"], "noise of `half`"),
        ([*PERIODIC, "fluid.storage=half", "fluid.acceleration=[1e-3, 0]"], "too slow for `half`"),
        ([*PERIODIC, "fluid.storage=half", "fluid.velocity=[1, 0]", "fluid.acceleration=[1e-4, 0]"], "too little for"),
    ],
)
def test_a_poor_flow_gets_advice(carom, settings, words):
    assert words in carom("check", write(carom, CHANNEL), *(f"--set={s}" for s in settings)).stderr


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("fluid.viscosity=1e-3", "give `kinematic_viscosity`"),
        ("fluid.spacing=10", "wider than the box"),
        ("fluid.acceleration=[0, 0, 1]", "the scene has two dimensions"),
        ("speed=1", "did you mean 'fluid.speed'?"),
    ],
)
def test_a_natural_slip_is_met_with_what_was_meant(carom, setting, words):
    assert words in carom("check", write(carom, CHANNEL), f"--set={setting}", status=2).stderr


def test_a_flow_that_turns_out_too_slow_for_half_is_reported(carom):
    settings = [*PERIODIC, "walls.post.sphere.radius=0.49", "fluid.storage=half", "fluid.acceleration=[0.1, 0]"]
    arguments = [f"--set={s}" for s in [*settings, "run.0.steps=600", "output=[]"]]
    assert carom("check", write(carom, CHANNEL), *arguments).stderr == ""
    assert "too slow for `half`" in carom.run_file("s.yaml", *arguments).stderr


def cube(low, high):
    corners = [[(low, high)[corner >> axis & 1][axis] for axis in range(3)] for corner in range(8)]
    sides = [(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)]
    return [[corners[k] for k in part] for a, b, c, d in sides for part in [(a, b, c), (a, c, d)]]


def ascii_stl(*solids):
    def facet(triangle):
        vertices = "".join("vertex {:E} {:E} {:E}\r\n".format(*corner) for corner in triangle)
        return f"facet normal 0 0 0\r\nouter loop\r\n{vertices}endloop\r\nendfacet\r\n"

    return "".join(f"solid a vertex\r\n{''.join(map(facet, solid))}endsolid\r\n" for solid in solids).encode()


def binary_stl(triangles):
    records = b"".join(struct.pack("<12fH", 0, 0, 0, *np.ravel(triangle), 0) for triangle in triangles)
    return b"solid of a binary file".ljust(80) + struct.pack("<I", len(triangles)) + records


def mesh_scene(carom, content, wall="mesh: {file: body.stl}"):
    (carom.folder / "body.stl").write_bytes(content)
    fluid = "{spacing: 0.25, kinematic_viscosity: 0.1, speed: 1, velocity: [0.5, 0.2, 0.1]}"
    return write(
        carom, f"carom: 1\nbox: {{size: [6, 6, 6]}}\nwalls: {{body: {{{wall}}}}}\nfluid: {fluid}\nrun: [{{steps: 10}}]"
    )


A, B = cube([1, 1, 1], [3, 3, 4]), cube([2, 2, 2], [5, 4, 3])


@pytest.mark.parametrize(
    ("content", "volume"),
    [
        (binary_stl(A), 12),
        (ascii_stl(A, B), 12 + 6 - 1),
        (binary_stl([triangle[::-1] for triangle in A]), 12),
        (binary_stl([A[0][::-1], *A[1:], [A[0][0]] * 3]), 12),
        (ascii_stl(A, [triangle[::-1] for triangle in cube([1.5, 1.5, 2], [2.5, 2.5, 3])]), 11),
        (binary_stl(cube([-1, 5, 1], [1, 8, 3])), 12),
    ],
    ids=["binary", "overlapping", "inside out", "disorderly", "with a void", "wrapping"],
)
def test_a_mesh_has_its_volume(carom, content, volume):
    assert f"a volume of {volume}\n" in carom("check", mesh_scene(carom, content)).stdout


def duct_scene(carom, axis=0):
    """A square duct, 4 long and 1 wide, as a mesh of the fluid's volume."""
    low, high, size, inflow = (np.roll(v, axis).tolist() for v in [[0, 1, 1], [4, 2, 2], [4, 3, 3], ["U", 0, 0]])
    (carom.folder / "duct.stl").write_bytes(binary_stl(cube(low, high)))
    return write(
        carom,
        f"""carom: 1
parameters: {{U: 1}}
box: {{size: {size}, periodic: false}}
walls:
  {"xyz"[axis]}_min: {{inflow: {inflow}}}
  {"xyz"[axis]}_max: {{pressure: 2}}
  duct: {{mesh: {{file: duct.stl}}, hollow: true}}
fluid: {{spacing: 1/8, density: 1, kinematic_viscosity: 1, dt: 1/512}}
run: [{{time: 20, until: {{steady: 1e-5}}}}]""",
    )


def test_check_tells_where_a_part_lies_and_what_passes_through_it(carom):
    process = carom("check", duct_scene(carom))
    assert process.stderr == ""
    assert "duct: within (0, 1, 1) to (4, 2, 2)" in process.stdout
    assert "x_max: an area of 1\n" in process.stdout
    rate = float(re.search(r"x_min: an area of 1; without a ramp, (\S+) flows in", process.stdout)[1])
    thermo = carom.run_file("s.yaml", "--set", "run=[{steps: 1}]").thermo()
    assert -thermo["x_min.flow_rate"][-1] == pytest.approx(rate, rel=1e-3)


@pytest.mark.parametrize(
    ("setting", "status", "words"),
    [
        ("hollow=false", 0, "fluid outside 'duct'"),
        ("mesh.translate=[0, 50, 0]", 2, "'duct' lies within (0, 51, 1) to (4, 52, 2)"),
        ("mesh.translate=[0.2, 0, 0]", 2, "through 'x_min', as a wall covers all"),
        ("mesh.translate=[-0.2, 0, 0]", 2, "through 'x_max', as a wall covers all"),
    ],
)
def test_a_part_that_is_amiss_is_explained(carom, setting, status, words):
    assert words in carom("check", duct_scene(carom), "--set", f"walls.duct.{setting}", status=status).stderr


@pytest.mark.parametrize("axis", range(3))
def test_the_pressure_at_a_face_is_the_mean_over_its_fluid(carom, axis):
    settings = ["fluid.pressure=x + 2*y + 4*z", "run=[{steps: 0}]"]
    thermo = carom.run_file(duct_scene(carom, axis), *(f"--set={s}" for s in settings)).thermo()
    for face, end in [("min", 0), ("max", 4)]:
        exact = np.roll([end, 1.5, 1.5], axis) @ [1, 2, 4]
        assert thermo[f"{'xyz'[axis]}_{face}.pressure"] == pytest.approx([exact], rel=1e-4)


@pytest.mark.long
def test_a_sweep_tabulates_the_steady_drop_in_pressure(carom):
    for _ in range(2):
        carom("sweep", duct_scene(carom), "--vary", "U=0.1,0.2", "-o", "drops", "--resume", "--device", carom.device)
        table = np.genfromtxt(carom.folder / "drops/sweep.csv", delimiter=",", names=True, deletechars="")
        assert table["x_max.flow_rate"] == pytest.approx(-table["x_min.flow_rate"], rel=1e-3)
        # A square duct has a resistance of 28.45 for each unit of length; the uniform inflow adds a little.
        resistance = (table["x_min.pressure"] - table["x_max.pressure"]) / table["x_max.flow_rate"] / 4
        assert np.all((resistance > 28.45) & (resistance < 1.15 * 28.45))


@pytest.mark.parametrize("turn", ["", ", hollow: true", ", slip: true", ", rotate: {axis: [1, 2, 3], angle: 40}"])
def test_a_mesh_acts_as_the_shape_that_it_copies(carom, turn):
    content = binary_stl(cube([0, 0, 0], [20, 25, 30]))
    walls = [
        "mesh: {file: body.stl, scale: 0.1, translate: [1, 1.125, 1.3]}",
        "block: {min: [1, 1.125, 1.3], max: [3, 3.625, 4.3]}",
    ]
    # Centres of cells lie on two of the sides.
    mesh, block = (carom.run_file(mesh_scene(carom, content, wall + turn)).thermo() for wall in walls)
    for column in ["body.force_x", "body.force_z"]:
        assert mesh[column][-1] == pytest.approx(block[column][-1], rel=1e-5)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (binary_stl(A[1:]), "body.stl: the mesh is open, so it has no inside: 3 edges"),
        (binary_stl(A)[:-60], "body.stl is cut off"),
        (ascii_stl(A)[:-12], "ends before `endsolid`"),
        (ascii_stl(A)[:90], "body.stl:4:"),
        (ascii_stl(A).replace(b"endloop", b"vertex 0 0 0", 1), "more than three"),
        (binary_stl([*A, [[np.nan] * 3] * 3]), "triangle 13"),
        (binary_stl([]), "no triangle"),
        (b"", "is not STL"),
        (b"v 1 2 3\n" * 20, "is not STL"),
    ],
    ids=range(9),
)
def test_a_bad_mesh_is_refused(carom, content, words):
    assert words in carom("check", mesh_scene(carom, content), status=2).stderr


def test_the_car_is_what_its_script_makes(carom, root):
    subprocess.run([sys.executable, root / "scripts/make_car.py", carom.folder / "car.stl"], check=True)
    assert (carom.folder / "car.stl").read_bytes() == (root / "scenes/car.stl").read_bytes()


@pytest.mark.long
def test_the_wind_tunnel_keeps_bernoulli_up_to_the_nose(carom, root):
    line = "output=[{probe: p.csv, line: {from: [-0.9, 0, 0.23], to: [-0.15, 0, 0.23], count: 6}}]"
    results = carom.run_file(root / "scenes/wind-tunnel.yaml", "--set", "cells_a_metre=20", "--set", line)
    probe = {name: values[-6:] for name, values in results.thermo("p.csv").items()}
    head = probe["pressure"] + 0.6 * (probe["velocity_x"] ** 2 + probe["velocity_z"] ** 2)
    assert probe["velocity_x"][-1] < 24
    assert head == pytest.approx(head[0], rel=0.05)
    assert results.summary["stages"][1]["averages"]["fluid_max_speed"]["mean"] < 50


@pytest.mark.long
def test_the_microchannel_without_its_pillar_is_a_rectangular_duct(carom, root):
    thermo = carom.run_file(
        root / "scenes/microchannel.yaml", "--set", "walls.pillar=null", "--set", "output=[]"
    ).thermo()
    n = np.arange(1, 200, 2)
    shape = 1 - (192 / np.pi**5 * 0.5 * np.tanh(n * np.pi) / n**5).sum()
    assert thermo["x_max.flow_rate"][-1] == pytest.approx(
        20 * 1e-4 * 5e-5**3 * shape / (12 * 998 * 1.004e-6 * 3e-4), rel=0.005
    )


@pytest.mark.long
def test_the_slits_make_fringes_where_the_paths_differ_by_half_a_wave(carom, root):
    probe = carom.run_file(root / "scenes/two-slits.yaml").thermo("fringes.csv")
    y, loudness = probe["y"][:71], (probe["pressure"].reshape(-1, 71) ** 2).sum(axis=0)
    quietest = y[35:50][loudness[35:50].argmin()]
    assert np.hypot(1, quietest + 0.15) - np.hypot(1, quietest - 0.15) == pytest.approx(0.05, abs=0.005)
    assert loudness[35] > 10 * loudness[35:50].min()


@pytest.mark.long
def test_the_channel_of_bench_has_settled_once_sound_has_crossed_it_three_times(carom):
    scene = """carom: 1
box: {size: [64, 64, 64], periodic: false}
walls:
  x_min: {inflow: [0.05, 0, 0]}
  x_max: {pressure: 0}
  ball: {sphere: {center: [64/3, 32, 32], radius: 8}}
fluid: {spacing: 1, kinematic_viscosity: 0.01, dt: 1, velocity: [0.05, 0, 0]}
run: [{steps: 700}]
output: [{thermo: thermo.csv, every: 5}]
"""
    thermo = carom.run_file(write(carom, scene)).thermo()
    excess = abs(thermo["x_max.flow_rate"] / thermo["x_min.flow_rate"] + 1)
    crossings = thermo["time"] / np.sqrt(3) / 64
    assert excess[crossings < 3].max() > 0.04
    assert excess[crossings >= 3].max() < 0.01


@pytest.mark.long
def test_bench_checks_the_viscosity(carom):
    (case,) = json.loads(carom("bench", "fluid-128", "--json").stdout)
    assert case["cell_updates_per_second"]["median"] > 0
    assert case["checked"] == "viscosity"
    assert abs(case["relative_error"]) < 0.01
