"""`carom view` on what a `fields` output wrote."""

import re
import shutil

import numpy as np
import pytest
from PIL import Image
from test_viewer import screen, watch  # noqa: F401
from vtkmodules.vtkIOXML import vtkXMLImageDataReader, vtkXMLImageDataWriter
from window import SIZE, wait_for

# ruff: noqa: F811
# With this camera a length of 1 is 42 pixels, and the middle of the picture is that of the cell 16, 16.
FLAT = "camera: {center: [4.125, 4.125], height: 10}"
IMAGE = f"{{image: last.png, size: {list(SIZE)}}}"
# A uniform fluid falls freely: its velocity is 0.1 + 0.05 t.
FALLING = {
    "box": "{size: [8, 8]}",
    "fluid": "{cells: [32, 32], kinematic_viscosity: 0.1, dt: 0.05, velocity: [0.1, -0.2], acceleration: [0.05, 0], "
    "scalars: {dye: {diffusivity: 0.1, initial: 3}}}",
    "dynamics": None,
    "run": "[{time: 2}]",
    "output": "[{fields: flow.pvd, interval: 0.5}, {fields: mean.pvd, average: true, every: 1}]",
    "view": f"{{{FLAT}, pace: 20}}",
}
# u = x + 10 y + t^2
GROWING = {
    "box": "{size: [8, 8]}",
    "grid": "{cells: [32, 32], method: rk4, dt: 0.05, fields: {u: {initial: x + 10*y, rate: 2*t}}}",
    "dynamics": None,
    "run": "[{time: 2}]",
    "output": "[{fields: u.pvd, interval: 0.5}]",
    "view": f"{{{FLAT}, pace: 20}}",
}
PICTURED = {
    "turning wall": {
        "parameters": "{spin: 0.2}",
        "box": "{size: [8, 8], periodic: false}",
        "walls": "{paddle: {block: {min: [2, 3.5], max: [6, 4.5]}, angular_velocity: spin*t, pivot: [4, 4]}}",
        "fluid": "{cells: [40, 40], kinematic_viscosity: 0.2, speed: 1}",
        "run": "[{time: 1}, {time: 1, set: {spin: 0.1}}]",
        "view": "{color: vorticity, range: [-1, 1], streamlines: 20}",
    },
    "vortices": {
        "box": "{size: [8, 6, 6], periodic: [true, true, false]}",
        "walls": "{ball: {sphere: {center: [3, 3, 3], radius: 1.2}}}",
        "fluid": "{spacing: 0.25, kinematic_viscosity: 0.05, speed: 1, velocity: [0.5, 0, 0]}",
        "run": "[{time: 2}]",
        "view": "{color: speed, range: [0, 1], vortices: 0.05, slice: {axis: z, position: 1}, streamlines: false}",
    },
    "wave on a line": {
        "box": "{size: [16]}",
        "grid": "{cells: [64], dt: 0.01, fields: {u: {initial: exp(-(x - 8)^2), acceleration: laplacian(u)}}}",
        "run": "[{time: 1}]",
        "view": "{range: [-1, 1]}",
    },
    "fluence": {
        "box": "{size: [4, 4, 4], periodic: false}",
        "photons": "{cells: [8, 8, 8], medium: {absorption: 0.1, scattering: 2}, "
        "sources: [{position: [2, 2, 0], direction: [0, 0, 1]}]}",
        "run": "[{photons: 2000}]",
        "view": "{labels: false, range: [-3, 0]}",
    },
}


def screenshot(window):
    """Without the panel, the picture fills the window."""
    window.view("h")
    window.press("s")
    path = window.folder / "screenshot000000.png"
    wait_for(path.exists, "the screenshot")
    return np.array(Image.open(path), int)


@pytest.mark.slow
def test_a_clicked_cell_of_a_flow_has_the_velocity_of_its_time(watch, carom):
    folder = carom.run(**FALLING).folder
    w = watch(folder / "flow.pvd")
    assert w.time_when("finished") == 2
    assert w.values_at(w.place())["velocity"] == pytest.approx([0.2, -0.2], abs=1e-4)
    w.press("Left", "Left", "Left", "Right")
    w.await_title("paused at 1 ")
    cell = w.values_at(w.place(42, -84))
    assert (cell["cell"], cell["time"], cell["dye"]) == ([20, 8], [1], [3])
    assert cell["velocity"] == pytest.approx([0.15, -0.2], abs=1e-4)
    w.close(0)

    # A ramp that rises by 0.1 has an RMS of 0.1 / √12. The samples are at the ends of the steps, half a step late.
    w = watch(folder / "mean_000000.vti")
    cell = w.values_at(w.place())
    assert cell["velocity"] == pytest.approx([0.15, -0.2], abs=0.002)
    assert cell["velocity.rms"] == pytest.approx([0.1 / 12**0.5], rel=0.01)
    assert cell["reynolds_stress_xx"] == pytest.approx([0.01 / 12], rel=0.02)


@pytest.mark.slow
def test_a_grid_plays_as_far_as_it_is_whole_and_a_bad_frame_stops_it(watch, carom):
    folder = carom.run(**GROWING).folder
    for cut, bytes_lost in (("u.pvd", 15), ("u_000004.vti", 100)):
        (folder / cut).write_bytes((folder / cut).read_bytes()[:-bytes_lost])
    (folder / "u_000001.vti").write_bytes((folder / "u_000001.vti").read_bytes().replace(b'"u"', b'"v"'))
    w = watch(folder / "u.pvd", "--set", "view.pace=1e-9")
    assert re.search("playing only the 4 frames before .*u_000004.vti: the file is cut off", w.stderr)
    w.press("Right")
    w.await_message("u_000001.vti: its arrays are not those of the first frame")
    assert "solid cell" in w.values_at(w.place())["line"]
    w.press("Right", "Right")
    assert w.time_when("finished") == 1.5
    cell = w.values_at(w.place(42, -84))
    assert cell["position"] == [5.125, 2.125]
    assert cell["u"] == pytest.approx([5.125 + 21.25 + 1.5**2], abs=1e-3)
    w.close(0)


@pytest.mark.slow
@pytest.mark.parametrize("name", PICTURED)
def test_a_screenshot_of_the_last_frame_is_the_image_of_the_run(watch, carom, name):
    folder = carom.run(**PICTURED[name], dynamics=None, output=f"[{{fields: f.pvd}}, {IMAGE}]").folder
    w = watch(folder / "f.pvd", "--set", "view.pace=full")
    w.time_when("finished")
    image = np.array(Image.open(folder / "last.png"), int)
    # Frames are rounded to the scene's units, which may move a ray across an edge.
    assert (np.abs(screenshot(w) - image) > 2).mean() < 2e-4
    assert "warning" not in w.stderr


@pytest.mark.slow
def test_the_solid_cells_stand_for_a_wall_whose_file_is_gone(watch, carom):
    np.save(carom.folder / "rock.npy", np.arange(8, dtype=np.uint8).reshape(2, 2, 2))
    folder = carom.run(
        box="{size: [8, 8, 8]}",
        walls="{rock: {voxels: {file: rock.npy, solid: value > 0, spacing: 2, origin: [2, 2, 2]}}}",
        fluid="{spacing: 0.5, kinematic_viscosity: 0.1, dt: 0.1}",
        dynamics=None,
        output=f"[{{fields: f.pvd}}, {IMAGE}]",
        view="{slice: false, streamlines: false}",
    ).folder
    (carom.folder / "rock.npy").unlink()
    w = watch(folder / "f.pvd")
    assert re.search("showing the solid cells.*rock.npy", w.stderr)
    assert (np.abs(screenshot(w) - np.array(Image.open(folder / "last.png"), int)) > 2).mean() < 2e-4


def refusal(carom, *arguments):
    """Without a display, a replay that is sound gets as far as asking for one."""
    return carom("view", *arguments, status=2, env={}).stderr


def test_the_scene_may_have_keys_for_particles_and_the_command_may_not(carom):
    folder = carom.run(
        **FALLING
        | {
            "fluid": "{cells: [16, 16], kinematic_viscosity: 0.1, dt: 0.05, coupling: {method: tracer}}",
            "particles": "[{positions: [[1, 1]], diameter: 0}]",
            "view": "{color: diameter, range: [0, 1], trails: true}",
        }
    ).folder
    assert refusal(carom, folder / "flow.pvd").startswith("there is no display")
    assert "'trails' is for particles" in refusal(carom, folder / "flow.pvd", "--set", "view.trails=true")
    assert "a replay has only a view" in refusal(carom, folder / "flow.pvd", "--set", "fluid.dt=1")


def test_bad_files_are_refused_with_their_names(carom):
    folder = carom.run(**FALLING).folder
    frame, series = (folder / "flow_000000.vti").read_bytes(), (folder / "flow.pvd").read_bytes()
    data = frame.index(b'"raw">_') + 7
    cases = [
        ("a.vti", b"", "cut off in its heading"),
        ("a.vti", frame[:300], "cut off in its heading"),
        ("a.vti", frame[: data + 99], "cut off in the array 'velocity'"),
        ("a.vti", b"carom: 1\n", "not sound XML"),
        ("a.vti", frame.replace(b"0 32 0 32 0 0", b"0 32 0 33 0 0"), "has 12288 bytes, and the extent needs 12672"),
        ("a.vti", frame.replace(b"0 32 0 32 0 0", b"0 1e12 0 32 0 0"), "its extent along x is from 0 to 1e+12"),
        ("a.vti", frame.replace(b"0 32 0 32 0 0", b"0 9999999 0 9999999 0 9999999"), "comes to 1e+21 cells"),
        ("a.vti", frame.replace(b'Spacing="0.25', b'Spacing="0.5'), "not cubes"),
        ("a.vti", frame.replace(b"CellData", b"PointData"), "'velocity' is point data"),
        ("a.vti", frame.replace(b"Float32", b"Float64"), "only 'Float32' can be played"),
        ("a.vti", frame.replace(b'offset="0"', b'offset="-8"'), "has an offset of -8"),
        ("a.vti", frame[: data + 8] + b"\xff" * 4 + frame[data + 12 :], "its velocity is not finite"),
        ("a.pvd", frame, "it holds 'ImageData', and not a collection"),
        ("a.pvd", series.replace(b".vti", b".vtp"), "is a surface"),
        ("a.pvd", series.replace(b'timestep="0"', b'timestep="soon"'), "the timestep of flow_000000.vti is 'soon'"),
        ("a.pvd", re.sub(b"<DataSet.*", b"", series), "it lists no frame"),
    ]
    for name, content, cause in cases:
        (carom.folder / name).write_bytes(content)
        message = refusal(carom, name)
        assert message.startswith(name + ":"), message
        assert cause in message
    shutil.copy(folder / "flow.pvd", carom.folder)
    assert "flow_000000.vti: the frame is missing" in refusal(carom, "flow.pvd")


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("SetCompressorTypeToZLib", "it is compressed"),
        ("EncodeAppendedDataOn", "'base64'"),
        ("SetDataModeToAscii", "'ascii'"),
        ("SetDataModeToAppended", "there is no display"),
    ],
)
def test_a_frame_that_vtk_has_saved_again_plays_if_it_is_raw(carom, setting, cause):
    reader, writer = vtkXMLImageDataReader(), vtkXMLImageDataWriter()
    reader.SetFileName(str(carom.run(**FALLING).folder / "flow_000001.vti"))
    writer.SetInputConnection(reader.GetOutputPort())
    writer.SetFileName(str(carom.folder / "again.vti"))
    for call in ("SetHeaderTypeToUInt64", "SetCompressorTypeToNone", "EncodeAppendedDataOff", setting, "Write"):
        getattr(writer, call)()
    assert cause in refusal(carom, "again.vti")
