import json
import os
import resource
import subprocess

import numpy as np
import pytest
from killing import run_with_kills
from mesa import OLD_DRIVER, needs_mesa
from PIL import Image

MOVING = {
    "box": "{size: [8, 8], origin: -4}",
    "particles": "[{positions: [[-3, 1]], velocity: [1, 0]}]",
    "run": "[{time: 4}]",
    "view": "{labels: false, color: type, camera: {center: [0, 0], height: 6}}",
}


def middle_of_blue(pixels):
    rows, columns = np.nonzero(pixels[:, :, 2].astype(int) - pixels[:, :, 0] > 70)
    return pytest.approx(((columns.mean() + 0.5 - 80) / 20, (60 - rows.mean() - 0.5) / 20), abs=0.03)


def decode(path):
    command = ["ffmpeg", "-v", "error", "-i", path, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    return np.frombuffer(subprocess.run(command, capture_output=True, check=True).stdout, np.uint8).reshape(
        -1, 120, 160, 3
    )


def test_images_and_videos_hold_each_frame_in_its_order(carom):
    size = "size: [160, 120]"
    results = carom.run(
        **MOVING,
        output=f"[{{image: 'at{{}}.png', interval: 0.25, {size}}}, {{image: last.png, interval: 1, {size}}},"
        f" {{video: -film.mp4, interval: 0.25, frame_rate: 12.5, {size}}}]",
    )
    assert "Drawing with" in results.stderr
    video = decode(results.folder / "-film.mp4")
    assert len(video) == len(list(results.folder.glob("at*.png"))) == 17
    for k, frame in enumerate(video):
        image = np.array(Image.open(results.folder / f"at{k:06}.png"))
        assert middle_of_blue(image) == (-3 + k / 4, 1)
        assert middle_of_blue(frame) == (-3 + k / 4, 1)
    assert np.abs(frame[40, 100].astype(int) - image[40, 100]).max() <= 4
    assert np.array_equal(np.array(Image.open(results.folder / "last.png")), image)
    probe = ["ffprobe", "-v", "error", "-of", "json", "-show_streams", results.folder / "-film.mp4"]
    assert json.loads(subprocess.check_output(probe))["streams"][0]["r_frame_rate"] == "25/2"


def test_a_killed_run_has_each_frame_of_its_video_once(carom):
    output = "[{image: 'at{}.png', interval: 0.25, size: [160, 120]}, {video: v.mp4, interval: 0.25, size: [160, 120]}]"
    run_with_kills(
        [carom.program, "run", carom.folder / carom.scene(**MOVING, output=output)], carom.folder / "o", 3, 1
    )
    places = [(-3 + k / 4, 1) for k in range(17)]
    assert [middle_of_blue(frame) for frame in decode(carom.folder / "o/v.mp4")] == places
    assert [middle_of_blue(np.array(Image.open(path))) for path in sorted(carom.folder.glob("o/at*.png"))] == places


def test_an_earlier_series_is_refused_or_replaced_whole(carom):
    scene = carom.scene(**MOVING, output="[{image: 'at{}.png', interval: 1, size: [32, 32]}]")
    carom("run", scene, "-o", "same")
    carom("run", scene, "-o", "same", "--overwrite", "--set", "output.0.interval=4")
    assert len(list(carom.folder.glob("same/*.png"))) == 2
    for other in ("summary.json", "scene.yaml", "thermo.csv"):
        (carom.folder / "same" / other).unlink()
    assert "already holds results" in carom("run", scene, "-o", "same", status=2).stderr


def test_pictures_with_trails_leave_every_other_output_as_it_was(carom, root):
    scene = root / "scenes/pool-break.yaml"
    plain = carom.run_file(scene)
    drawn = carom.run_file(scene, "--set", "output.1={image: table.png, interval: 0.7, size: [64, 48]}")
    assert drawn.summary["state_hash"] == plain.summary["state_hash"]
    assert (drawn.folder / "thermo.csv").read_text() == (plain.folder / "thermo.csv").read_text()
    # Many of these times lie within rounding of a hundredth of the stage.
    for results in (plain, drawn):
        assert [frame.info["Time"] for frame in results.frames("break.xyz")] == pytest.approx(np.arange(301) * 0.02)


def picture(carom, **keys):
    """With the views below a length of 1 is 20 pixels, and the function returns the pixel at a point."""
    results = carom.run(dynamics=None, output="[{image: a.png, size: [160, 160]}]", **keys)
    pixels = np.array(Image.open(results.folder / "a.png"), int)
    return pixels, lambda x, y: pixels[int(80 - 20 * y), int(80 + 20 * x)]


PLANE = "labels: false, streamlines: false, camera: {center: [0, 0], height: 8}"
STILL = "spacing: 0.5, kinematic_viscosity: 0.1, speed: 1"
TRACERS = f"{STILL}, coupling: {{method: tracer}}"
# The published maps, at their low ends, their middles and their high ends.
VIRIDIS = np.array([[68, 1, 84], [33, 145, 140], [253, 231, 37]])
COOLWARM = np.array([[59, 76, 192], [221, 220, 220], [180, 4, 38]])


def test_a_scalar_colours_the_plane_over_the_span_that_the_scene_gives_it(carom):
    heat = "{diffusivity: 0, initial: '300 + max(-1, min(x/2, 1))', buoyancy: [0, 0.01], reference: 300}"
    scalars = f"{{heat: {heat}, dye: {{diffusivity: 0, initial: 'max(0, min(y + 2, 4))'}}}}"
    keys = {"box": "{size: [8, 8], origin: -4}", "fluid": f"{{{STILL}, scalars: {scalars}}}"}
    # A pixel's centre lies a fortieth off the point, which is two steps of the map.
    _, at = picture(carom, **keys, view=f"{{{PLANE}}}")
    assert np.array([at(x, 1) for x in (-3, 0, 3)]) == pytest.approx(COOLWARM, abs=4)
    _, at = picture(carom, **keys, view=f"{{{PLANE}, color: dye}}")
    assert np.array([at(1, y) for y in (-3, 0, 3)]) == pytest.approx(VIRIDIS, abs=4)
    _, at = picture(carom, **keys, view=f"{{{PLANE}, color: dye, range: [0, 8]}}")
    assert at(1, 3) == pytest.approx(VIRIDIS[1], abs=4)
    assert "did you mean 'dye'" in carom.refusal(**keys, dynamics=None, output=None, view="{color: dey}")


def test_particles_lie_on_the_plane_and_one_of_the_two_takes_the_colour(carom):
    keys = {
        "box": "{size: [8, 8], origin: -4}",
        "types": "{A: {diameter: 1}, B: {diameter: 2}}",
        "particles": "[{positions: [[-2, 1]], type: A}, {positions: [[2, -1]], type: B}]",
        "fluid": f"{{{TRACERS}, velocity: [0.5, 0]}}",
    }
    _, at = picture(carom, **keys, view=f"{{{PLANE}, range: [0, 1], trails: true}}")
    assert at(-2, 0.3) == pytest.approx(VIRIDIS[1], abs=2)
    assert (list(at(-2, 1)), list(at(2, -0.3))) == ([255, 255, 255], [255, 90, 46])
    _, at = picture(carom, **keys, view=f"{{{PLANE}, color: diameter, colormap: viridis}}")
    assert np.array([at(-2, 1), at(2, -1)]) == pytest.approx(VIRIDIS[::2], abs=1)
    assert at(0, 0).min() > 170
    assert np.ptp(at(0, 0)) < 12


def test_a_sphere_shows_through_the_slice_but_not_through_a_wall(carom):
    _, at = picture(
        carom,
        box="{size: [8, 8, 8], origin: -4}",
        walls="{screen: {block: {min: [1, 1, -1], max: [3, 2, 1]}}}",
        particles="[{positions: [[-2, -3, 0], [0, 3, 0], [2, 3, 0]]}]",
        fluid=f"{{{TRACERS}}}",
        view="{labels: false, walls: solid, slice: {axis: y}, range: [0, 1], camera: {center: [0, 0, 0], height: 8,"
        " azimuth: 0, elevation: 0, projection: orthographic}}",
    )
    assert at(-2, 0)[0] > 200
    assert at(0, 0) == pytest.approx(0.7 * at(-2, 0) + 0.3 * VIRIDIS[0], abs=6)
    assert list(at(2, 0)) == list(at(0, 2)) == list(VIRIDIS[0])


def test_a_multitude_of_tracers_is_a_haze_that_shows_where_they_gather(carom):
    def strip(count, low):
        return f"{{random: {count}, diameter: 0, region: {{block: {{min: [{low}, -4], max: [{low + 2}, 4]}}}}}}"

    pixels, _ = picture(
        carom,
        box="{size: [8, 8], origin: -4}",
        particles=f"[{strip(25000, -4)}, {strip(75000, 0)}]",
        fluid=f"{{{TRACERS}}}",
        view=f"{{{PLANE}, range: [0, 1]}}",
    )
    # White over a green of 1. The counts follow Poisson's law, so at n times the mean density exp(-0.3 n) shows.
    opacities = [(pixels[5:-5, left + 5 : left + 35, 1].mean() - 1) / 254 for left in (0, 40, 80)]
    assert opacities == pytest.approx(1 - np.exp(-0.3 * np.array([1, 0, 3])), abs=0.02)


def test_what_drawing_lacks_is_told_before_the_run(carom):
    scene = carom.scene(**MOVING, output="[{video: film.mp4, interval: 1}]")
    tools = {"PATH": str(carom.folder)}
    assert "needs the program ffmpeg" in carom("run", scene, env=os.environ | tools, status=2).stderr
    (carom.folder / "ffmpeg").write_text("#!/bin/sh\necho \"Unknown encoder 'libx264'\" >&2\nexit 1\n")
    (carom.folder / "ffmpeg").chmod(0o755)
    assert "cannot make a video: Unknown encoder" in carom("run", scene, env=os.environ | tools, status=2).stderr
    none = os.environ | {"__EGL_VENDOR_LIBRARY_FILENAMES": "none.json"}
    assert "no driver gives it" in carom("run", scene, env=none, status=2).stderr
    assert not (carom.folder / "out").exists()


@needs_mesa
def test_an_old_driver_is_told_before_the_run(carom):
    scene = carom.scene(**MOVING, output="[{image: a.png}]")
    assert "needs OpenGL 4.5" in carom("run", scene, env=os.environ | OLD_DRIVER, status=2).stderr
    assert not (carom.folder / "out").exists()


def test_a_build_without_opengl_runs_batches_and_refuses_pictures(carom, request):
    program = request.config.getoption("--bare-program")
    if not program:
        pytest.skip("there is no --bare-program")
    carom.device, expected = "cpu", carom.run(**MOVING).frames()[-1].positions
    carom.program = os.path.abspath(program)
    assert "libGL" not in subprocess.check_output(["ldd", carom.program], text=True)
    assert carom.run(**MOVING).frames()[-1].positions == pytest.approx(expected)
    scene = carom.scene(**MOVING, output="[{image: a.png}]")
    for command in ("run", "view"):
        assert "built without OpenGL" in carom(command, scene, status=2).stderr
    assert "built without OpenGL" in carom("devices").stdout


@pytest.mark.parametrize("output", ["image: big.png", "video: big.mp4, every: 1"])
def test_a_picture_that_cannot_be_written_fails_the_run(carom, liquid, output):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    scene = carom.scene(**liquid, run="[{steps: 2}]", output=f"[{{{output}, size: [320, 240]}}]")
    results = carom.run_file(scene, status=1, preexec_fn=limit, env=os.environ | {"MESA_SHADER_CACHE_DISABLE": "true"})
    assert "cannot write" in results.summary["error"]
    assert not list(results.folder.glob("*.png*"))


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({"view": "{colour: speed}"}, "did you mean 'color'"),
        ({"view": "{color: vorticity}"}, "has no vorticity"),
        ({"view": "{color: velocity_z}"}, "has no velocity_z"),
        ({"view": "{color: type, range: [0, 1]}"}, "colours of their own"),
        ({"view": "{range: [1, 1]}"}, "low end first"),
        ({"view": "{background: red}"}, "#RRGGBB"),
        ({"view": "{streamlines: true}"}, "is for a fluid"),
        ({"view": "{camera: {azimuth: 30}}"}, "is for three dimensions"),
        ({"view": "{trails: -1}"}, "must be positive"),
        ({"run": "[{steps: 1, set: {view.color: speed}}]"}, "one for the whole run"),
        ({"output": "[{image: a.jpg}]"}, "end its name with .png"),
        ({"output": "[{image: a{}.png}]"}, "quotes"),
        ({"output": "[{image: a.png, size: [100000, 100]}]"}, "from 16 to 32000"),
        ({"output": "[{video: a.mp4, size: [101, 100]}]"}, "make this 102"),
        ({"output": "[{video: 'a{}.mp4'}]"}, "are numbered"),
        ({"output": "[{thermo: a.csv, size: [100, 100]}]"}, "no use with 'thermo'"),
    ],
)
def test_a_bad_view_is_refused_with_its_place_and_remedy(carom, keys, advice):
    message = carom.refusal(**MOVING | keys)
    assert message.startswith("scene.yaml:")
    assert advice in message
