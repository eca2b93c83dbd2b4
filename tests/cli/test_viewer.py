import csv
import json
import os
import re
import signal

import ase.io
import numpy as np
import pytest
from mesa import OLD_DRIVER, needs_mesa
from PIL import Image
from window import LEAKS_PASS, PANEL, SIZE, set_dots_an_inch, virtual_screen, wait_for, watching

pytestmark = pytest.mark.slow

# With these cameras a length of 1 is 42 pixels.
FRONT = "camera: {center: [0, 0, 0], height: 10, azimuth: 0, elevation: 0, projection: orthographic}"
FLAT = "camera: {center: [0, 0], height: 10}"
PAIR = {
    "box": "{size: [8, 8, 8], origin: -4}",
    "types": "{A: {diameter: 2}, B: {diameter: 2, mass: 3}}",
    "particles": "[{positions: [[1, -2, 1]], type: A}, {positions: [[1, 2, 1]], type: B, velocity: [0.001, 0, 0]}]",
    "view": f"{{{FRONT}}}",
}
SLOW = {
    "parameters": "{g: 0.001, cells: 4}",
    "box": "{size: [8, 8], origin: -4}",
    "particles": "[{lattice: square, cells: [cells, cells], diameter: 0.5}]",
    "forces": "[{gravity: [g, 0]}]",
    "run": "[{steps: 1e9}]",
    "output": "[{trajectory: out.xyz, every: 50}, {thermo: thermo.csv, every: 10}]",
    "view": f"{{{FLAT}, pace: 0.2}}",
}


@pytest.fixture(scope="module")
def screen():
    with virtual_screen() as name:
        yield name


@pytest.fixture
def watch(carom, screen):
    with watching(carom, screen) as open_window:
        yield open_window


def is_blue(pixel):
    return pixel[2] > pixel[0] + 50


def at(pixels, place):
    return pixels[place[1], place[0]]


def test_the_mouse_pans_zooms_about_the_cursor_and_orbits_and_f_fits(watch):
    w = watch(**PAIR)
    w.await_pixels(lambda pixels: is_blue(at(pixels, w.place(42, 42))), "the sphere")
    w.drag(w.place(), w.place(-84, -42), button=3)
    assert w.view()["camera"]["center"] == pytest.approx([2, 0, 1])
    w.await_pixels(lambda pixels: is_blue(at(pixels, w.place(-42, 0))), "the sphere to move")
    w.click(w.place(-42, 0), button=4, times=5)
    camera = w.view()["camera"]
    assert camera["height"] == pytest.approx(10 / 1.15**5)
    assert camera["center"] == pytest.approx([1 + 1 / 1.15**5, 0, 1])
    w.drag(w.place(), w.place(-70, -35))
    camera = w.view("o")["camera"]
    assert (camera["azimuth"], camera["elevation"], camera["projection"]) == (30, 15, "perspective")
    w.drag(w.place(), w.place(70, 35))
    assert w.view("o", "f")["camera"]["height"] == pytest.approx(8 / (0.93 * (SIZE[0] - PANEL) / SIZE[1]), rel=0.05)
    w.close(0)


def test_a_map_is_computed_again_where_the_wheel_zooms(watch, carom):
    axis = "{from: -1, to: 1, count: 50}"
    ensemble = f"{{vary: {{a: {axis}, b: {axis}}}, variables: {{x: 0}}, rates: {{x: a + b}}}}"
    keys = {"dynamics": None, "run": "[{time: 1}]", "output": "[{members: members.csv}]"}
    w = watch(**keys, ensemble=ensemble, view="{color: x, pace: full}")

    def ends_in(folder):
        summary = carom.folder / folder / "summary.json"
        wait_for(lambda: summary.exists() and w.summary(folder)["status"] == "finished", f"the end of {folder}")
        with (carom.folder / folder / "members.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if row["time"] == "1"]
        assert [float(row["x"]) for row in rows] == pytest.approx([float(row["a"]) + float(row["b"]) for row in rows])
        return [float(rows[0]["a"]), float(rows[-1]["a"])]

    assert ends_in("run") == [-1, 1]
    w.click(w.place(100, 0), button=4, times=5)
    low, high = ends_in("run.2")
    assert high - low == pytest.approx(2 * 50 / 49 / 1.15**5)
    assert low + high > 0.2
    assert w.view()["limits"]["a"] == pytest.approx([low, high])
    w.press("f")
    assert ends_in("run.3") == [-1, 1]
    w.close(0)


def test_a_click_tells_of_the_nearest_particle_that_the_plane_has_left(watch):
    w = watch(**PAIR)
    near = w.values_at(w.place(50, 30))
    assert "particle 0, of type A" in near["line"]
    assert near["position"] == pytest.approx([1, -2, 1])
    assert w.view("x")["clip"] == {"point": [0, 0, 0], "normal": [0, -1, 0]}
    w.await_pixels(
        lambda pixels: at(pixels, w.place(42, 30))[0] > at(pixels, w.place(42, 30))[2] + 50, "the orange sphere"
    )
    far = w.values_at(w.place(50, 30))
    assert (far["particle"], far["velocity"], far["diameter"]) == ([1], [0.001, 0, 0], [2, 3])
    assert w.view("Up", "Up", "Up", "Down")["clip"]["point"] == pytest.approx([0, 2 * 48**0.5 / 40, 0])
    assert "clip" not in w.view("x")
    w.press("q")
    w.await_end(0)


def test_a_screenshot_is_the_image_that_the_printed_view_gives(watch, carom):
    w = watch(**PAIR | {"walls": "{ball: {sphere: {center: [-2, 0, -2], radius: 1}}}"})
    w.drag(w.place(), w.place(31, -17))
    view = w.view("c", "c", "m", "l", "b", "w", "w", "t", "o", "s")
    assert (view["color"], view["colormap"], view["walls"]) == ("speed", "inferno", "glass")
    assert view["range"] == [0, 0.001]
    assert view["trails"] > 0
    assert max(view["background"]) < 0.2
    w.close(0)
    size = [SIZE[0] - PANEL, SIZE[1]]
    keys = PAIR | {
        "walls": "{ball: {sphere: {center: [-2, 0, -2], radius: 1}}}",
        "view": w.printed.removeprefix("view: "),
    }
    again = carom.run(**keys, output=f"[{{image: again.png, size: {size}}}]").folder / "again.png"
    shot, image = (np.array(Image.open(path), int) for path in (w.folder / "run/screenshot000000.png", again))
    # The camera is printed to six digits, which may move a ray across an edge.
    assert (np.abs(shot - image) > 2).mean() < 1e-4


def test_pause_step_pace_and_restart_and_closing_leaves_the_output_whole(watch):
    w = watch(**SLOW)
    w.press("space")
    paused = w.time_when("paused")
    w.press("Right")
    assert w.time_when("paused", other_than=paused) == pytest.approx(paused + 0.005)
    w.click(w.widget("button", "Step"))
    stepped = w.time_when("paused", other_than=round(paused + 0.005, 8))
    assert stepped == pytest.approx(paused + 0.01)
    assert w.view("bracketleft")["pace"] == 0.1
    assert w.view(*["bracketright"] * 8)["pace"] == 25.6
    w.press("space")
    w.await_title("running")
    wait_for(lambda: len((w.folder / "run/thermo.csv").read_text().splitlines()) > 200, "the run to hasten")
    w.press("space", "r")
    w.await_message("Started again, into run.2")
    assert w.time_when("paused") >= 0
    w.await_title("paused at 0 ")
    w.press("Right", "Right", "g")
    w.await_message("Plotting kinetic_energy")
    w.close(75)
    assert "`-o run.2 --resume`" in w.stderr
    for folder in ("run", "run.2"):
        summary = w.summary(folder)
        assert (summary["status"], summary["changed_by_hand"]) == ("stopped", [])
        steps = summary["stages"][0]["steps"]
        assert ase.io.read(w.folder / folder / "out.xyz", -1).info["Step"] == steps
        with (w.folder / folder / "thermo.csv").open() as file:
            assert int(list(csv.DictReader(file))[-1]["step"]) == steps
    assert steps == 2


@pytest.mark.parametrize("engine", ["verlet", "events", "fluid"])
def test_watching_a_run_leaves_it_as_it_was(watch, carom, liquid, engine):
    keys = {
        "verlet": liquid | {"run": "[{steps: 150}, {steps: 150, temperature: 1}]"},
        "events": {
            "particles": "[{lattice: hex, cells: [8, 5], packing: 0.5, temperature: 1}]",
            "dynamics": "{method: events, restitution: 0.9}",
            "run": "[{time: 0.5}, {time: 1}]",
        },
        "fluid": {
            "box": "{size: [2, 1], periodic: false}",
            "walls": "{y_max: {velocity: [1, 0]}}",
            "fluid": "{cells: [32, 16], kinematic_viscosity: 0.01, speed: 1}",
            "dynamics": None,
            "run": "[{time: 1.5}]",
        },
    }[engine] | {"output": "[{thermo: thermo.csv, interval: 0.03}]", "view": "{pace: 0.7}"}
    w = watch(**keys)
    w.view("c", "t", "n", "space", "Right", "Right", "space")
    w.click(w.place())
    assert w.time_when("finished") == pytest.approx(1.5)
    w.close(0)
    unseen = carom.run(**keys)
    assert w.summary()["state_hash"] == unseen.summary["state_hash"]
    assert (w.folder / "run/thermo.csv").read_text() == (unseen.folder / "thermo.csv").read_text()


def test_stirring_and_parameters_change_the_run_and_the_summary_says_so(watch):
    w = watch(**SLOW)
    w.press("space")
    w.time_when("paused")
    w.drag(w.place(42, 20), w.place(42, 70), holding="shift")
    assert w.values_at(w.place(42, 42))["velocity"][1] > 0.001
    assert w.values_at(w.place(-42, -42))["velocity"][1] == 0
    w.press("plus", "Return", "2", "x", "BackSpace", "Return")
    w.await_message("g=2 from time")
    before = w.values_at(w.place(-42, -42))["velocity"][0]
    w.press("Right", "Right")
    assert w.values_at(w.place(-42, -42))["velocity"][0] == pytest.approx(before + 2 * 0.01, rel=1e-3)
    w.press("Tab", "Return", "0", "Return")
    w.await_title("with an error")
    w.press("minus")
    w.await_message("Started again with cells=3, into run.2")
    w.close(75)
    assert [change["change"] for change in w.summary()["changed_by_hand"]] == ["stirred", "g=0.0011", "g=2"]
    assert len(ase.io.read(w.folder / "run.2/out.xyz")) == 9
    assert re.search(r"g: 2\b", (w.folder / "run.2/scene.yaml").read_text())


def test_dragging_paints_a_field(watch):
    grid = "{spacing: 0.125, dt: 0.01, fields: {u: {initial: x > 3, rate: 0}}}"
    keys = {"box": "{size: [8, 8], origin: -4}", "dynamics": None, "run": "[{steps: 1e9}]", "output": "[]"}
    w = watch(**keys, grid=grid, view=f"{{{FLAT}, pace: 0.2}}")
    w.press("space")
    w.time_when("paused")
    w.drag(w.place(42, 20), w.place(42, 70))
    assert w.values_at(w.place(42, 42))["u"][0] > 0.5
    assert w.values_at(w.place(-42, -42))["u"] == [0]
    w.close(75)
    assert len(w.summary()["changed_by_hand"]) == 1


def test_saving_the_scene_reloads_it_and_an_error_stays_in_the_window(watch, carom):
    def has_banner(pixels):
        red, green, _ = pixels[3, PANEL + 3]
        return red > green + 80

    w = watch(**SLOW)
    carom.scene(**SLOW | {"forces": "[{gravty: [g, 0]}]"})
    w.await_pixels(has_banner, "the error")
    w.await_title("running, with an error")
    assert re.search(r"scene.yaml:\d+:\d+: unknown key 'gravty'", w.stderr)
    w.press("plus")
    carom.scene(**SLOW | {"view": f"{{{FLAT}, pace: 0.2, background: black}}"})
    w.await_message("The view has changed, and the run goes on")
    w.await_pixels(lambda pixels: not has_banner(pixels) and at(pixels, w.place()).max() == 0, "the new view")
    assert not (w.folder / "run.2").exists()
    carom.scene(**PAIR)
    w.await_title("finished")
    assert w.values_at(w.place(42, 42))["particle"] == [0]
    w.close(0)
    assert (w.summary()["status"], w.summary("run.2")["status"]) == ("stopped", "finished")


def test_a_run_that_fails_says_so_in_the_window_and_can_be_mended(watch, carom):
    w = watch(**SLOW)
    w.press("Return", "1", "e", "1", "2", "Return")
    w.await_title("failed")
    w.drag(w.place(), w.place(20, 20))
    w.press("space", "c", "s", "space")
    carom.scene(**SLOW)
    w.await_title("running - ")
    w.process.send_signal(signal.SIGINT)
    w.await_end(75)
    assert "blew up" in w.summary()["error"]


def test_the_flow_has_a_slice_that_moves_and_cells_that_tell_their_values(watch):
    w = watch(
        box="{size: [8, 8, 8], origin: -4}",
        fluid="{spacing: 0.5, kinematic_viscosity: 0.01, speed: 1, velocity: [-0.1*z, 0, 0.1*x], pressure: 0.01*y}",
        dynamics=None,
        output=None,
        view=f"{{{FRONT}, slice: {{axis: y, position: 0.25}}, streamlines: false}}",
    )
    cell = w.values_at(w.place(52, -31))
    assert (cell["cell"], cell["position"]) == ([10, 8, 6], [1.25, 0.25, -0.75])
    assert cell["velocity"] + cell["pressure"] + cell["vorticity"] == pytest.approx(
        [0.075, 0, 0.125, 0.0025, 0.2], rel=1e-4
    )
    assert w.view("Up", "Up", "Down", "Up")["slice"] == {"axis": "y", "position": 1.25}
    assert w.values_at(w.place(52, -31))["pressure"] == pytest.approx([0.0125], rel=1e-4)
    assert w.view("i")["slice"]["axis"] == "x"
    view = w.view("i", "n", "v", "period")
    assert (view["slice"], view["streamlines"]) == (False, 40)
    assert w.view("comma")["vortices"] == pytest.approx(view["vortices"] / 1.25, rel=1e-5)
    w.close(0)


def test_tracers_and_their_flow_answer_every_control_and_play_back(watch):
    w = watch(
        parameters="{g: 0}",
        box="{size: [8, 8], origin: -4, periodic: [true, false]}",
        walls="{y_min: {slip: true, scalars: {dye: 0}}, post: {sphere: {center: [0, 2], radius: 1}}}",
        particles="[{positions: [[-1.75, -1.25]]}]",
        fluid="{spacing: 0.5, kinematic_viscosity: 0.01, speed: 1, acceleration: [g, 0], coupling: {method: tracer},"
        " scalars: {dye: {diffusivity: 0, initial: 4 + x}}}",
        dynamics=None,
        run="[{steps: 1e9}]",
        output="[{trajectory: out.xyz, every: 5}]",
        view=f"{{{FLAT}, color: dye, range: [0, 8], streamlines: 3, trails: 1, pace: 0.5}}",
    )
    tracer, cell = w.values_at(w.place(-73, -52)), w.values_at(w.place(52, -31))
    assert (tracer["particle"], tracer["flow"], tracer["dye"]) == ([0], [0, 0], [2.25])
    assert (cell["cell"], cell["dye"]) == ([10, 6], [5.25])
    view = w.view("c")
    assert (view["color"], view["streamlines"], view["trails"]) == ("type", 3, 1)
    view = w.view(*["c"] * 7, "t", "n")
    assert (view["color"], view["streamlines"], view["trails"]) == ("dye", False, False)
    w.drag(w.place(42, -60), w.place(42, -10), holding="shift")
    w.press("g")
    w.await_message("Plotting fluid_momentum_x")
    w.press("plus")
    w.await_message("g=0.1 from time")
    w.press("r")
    w.await_message("Started again, into run.2")
    assert w.view()["color"] == "dye"
    w.close(75)
    assert "stirred" in str(w.summary("run")["changed_by_hand"])
    w = watch(w.folder / "run/out.xyz")
    w.await_pixels(lambda pixels: 150 < at(pixels, w.place(0, 84)).max() < 240, "the wall")
    assert w.view()["trails"] == 1
    w.close(0)


def test_the_picture_follows_the_size_of_the_window_and_the_panel_that_of_the_dots(watch, screen):
    def panel_width(pixels):
        return (pixels[-1].max(axis=1) < 128).sum()

    w = watch(**PAIR)
    w.await_pixels(lambda pixels: panel_width(pixels) == PANEL, "the panel")
    w.resize(900, 640)
    w.await_pixels(lambda pixels: is_blue(at(pixels, w.place(64, 122))), "a larger sphere")
    w.press("h")
    w.await_pixels(lambda pixels: panel_width(pixels) == 0 and is_blue(pixels[256, 450 + 8]), "the panel to go")
    w.resize(3, 2)
    w.close(0)
    set_dots_an_inch(screen, 192)
    try:
        w = watch("--overwrite", size=None, **PAIR)
    finally:
        set_dots_an_inch(screen, 96)
    geometry = w.window.get_geometry()
    assert (geometry.width, geometry.height) == (2560, 1600)
    w.resize(1400, 840)
    w.await_pixels(lambda pixels: panel_width(pixels) == 2 * PANEL, "a panel twice as wide")
    assert w.values_at((PANEL + 700 + 84, 420 - 84))["particle"] == [0]
    w.close(0)


def test_a_trajectory_plays_with_its_walls_and_follows_the_slider(watch, carom):
    results = carom.run(
        box="{size: [8, 8], origin: -4}",
        particles="[{positions: [[-3, 0]], velocity: [1, 0]}]",
        walls="{post: {sphere: {center: [0, 2], radius: 1}}}",
        run="[{time: 5}]",
        output="[{trajectory: out.xyz, interval: 0.5}]",
        view=f"{{{FLAT}}}",
    )
    w = watch(results.folder / "out.xyz", "--set", "view.pace=20")
    assert w.time_when("finished") == 5
    w.await_pixels(lambda pixels: 150 < at(pixels, w.place(0, 84)).max() < 240, "the wall")
    w.drag(w.widget("slider", "frame", 0.03), w.widget("slider", "frame", 0.4))
    w.await_title("paused at 2 ")
    assert w.values_at(w.place(-42, 0))["position"] == pytest.approx([-1, 0], abs=1e-4)
    w.press("Left", "Left", "Right")
    w.await_title("paused at 1.5 ")
    w.press("r")
    w.await_title("paused at 0 ")
    w.press("space")
    w.await_title("finished")
    w.close(0)


@pytest.mark.parametrize(("ending", "end"), [("gsd", 2), ("lammpstrj", 4)])
def test_other_formats_play(watch, carom, ending, end):
    results = carom.run(
        box="{size: [8, 8], origin: -4}",
        particles="[{positions: [[-3, 0]], velocity: [1, 0]}]",
        run="[{time: 2}]",
        output=f"[{{trajectory: out.{ending}, interval: 0.5}}]",
        view=f"{{{FLAT}}}",
    )
    w = watch(results.folder / f"out.{ending}", "--set", "view.pace=20")
    assert w.time_when("finished") == end
    assert w.values_at(w.place(-42, 0))["position"] == pytest.approx([-1, 0], abs=1e-4)
    w.close(0)


def test_a_plain_file_that_is_cut_off_plays_as_far_as_it_is_whole(watch, carom):
    (carom.folder / "plain.xyz").write_text("2\n\nO 0 0 0\nH 1 0 0\n" * 3 + "2\n\nO 0 0 0\n")
    w = watch("plain.xyz")
    assert w.time_when("finished") == 2
    w.close(0)
    assert "playing only the 3 frames" in w.stderr


def test_without_a_display_it_says_so_before_the_run(carom):
    without = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    assert "no display" in carom("view", carom.scene(**PAIR), env=without, status=2).stderr
    assert not (carom.folder / "out").exists()


@pytest.mark.long
def test_the_timed_window_tells_of_no_display_from_its_own_process(carom):
    without = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    refusal = carom("bench", "window-1m", "melt-4k", "--quiet", "--device", carom.device, env=without, status=2)
    assert re.fullmatch("there is no display .* set DISPLAY\n", refusal.stderr)


@pytest.mark.long
def test_a_picture_does_not_change_the_route_of_the_timed_window(carom, screen):
    if not carom.device.startswith("gpu"):
        pytest.skip("only --device=gpu has two routes")
    options = ["--json", "--device", carom.device]
    environment = os.environ | LEAKS_PASS | {"DISPLAY": screen}
    (alone,) = json.loads(carom("bench", "window-1m", *options, env=environment).stdout)
    before, window, after = json.loads(
        carom("bench", "draw-32k", "window-1m", "draw-32k", *options, env=environment).stdout
    )
    assert window.keys() == alone.keys()
    assert (window["drawn_with"], window["particles"]) == (alone["drawn_with"], 1048576)
    assert after["drawn_with"] == before["drawn_with"]


@needs_mesa
def test_with_an_old_opengl_it_says_so_before_the_run(carom, screen):
    old = os.environ | LEAKS_PASS | OLD_DRIVER | {"DISPLAY": screen}
    refusal = carom("view", carom.scene(**PAIR), env=old, status=2, timeout=60)
    assert re.search("needs OpenGL 4.5, and .* gives only 3.3", refusal.stderr)
    assert not (carom.folder / "out").exists()
