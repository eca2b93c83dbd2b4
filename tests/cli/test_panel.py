"""The panel of the window, worked with the mouse."""

import csv
import re

import numpy as np
import pytest
from PIL import Image
from window import PANEL, virtual_screen, wait_for, watching

pytestmark = pytest.mark.slow

# As narrow as a window with a panel can be, so that the picture costs little.
TALL = (580, 900)
ENDLESS = {"run": "[{steps: 1e9}]", "output": "[{thermo: thermo.csv, every: 1e8}]", "view": "{pace: 0.2}"}
DISK = {"box": "{size: [8, 8]}", "particles": "[{positions: [[4, 4]]}]", "forces": "[{gravity: [k, 0]}]"}
FLOW = {"box": "{size: [8, 8]}", "dynamics": None}
WATER = "spacing: 1, kinematic_viscosity: 0.1, speed: 10, acceleration: [k, 0]"
# In each, the column is 0 for as long as k is.
ENGINES = {
    "molecules": ("kinetic_energy", DISK),
    "grains": ("kinetic_energy", DISK | {"forces": "[{gravity: [k, 0]}, {contact: hooke, stiffness: 1000}]"}),
    "events": (
        "kinetic_energy",
        DISK | {"dynamics": "{method: events}", "run": "[{time: 1e6}]", "output": "[{thermo: thermo.csv}]"},
    ),
    "fluid": ("fluid_momentum_x", FLOW | {"fluid": f"{{{WATER}}}"}),
    "coupled": (
        "fluid_momentum_x",
        FLOW | {"particles": DISK["particles"], "fluid": f"{{{WATER}, coupling: {{method: tracer}}}}"},
    ),
    "ensemble": (
        "x.mean",
        {
            "ensemble": "{copies: 4, variables: {x: 0, y: 1}, rates: {x: k, y: -y}}",
            "dynamics": None,
            "run": "[{time: 1e6}]",
            "output": "[{thermo: thermo.csv}]",
        },
    ),
    "grid": ("u.total", FLOW | {"grid": "{spacing: 1, dt: 0.01, fields: {u: {initial: 0, rate: k}}}"}),
    "photons": (
        "absorbed",
        {
            "box": "{size: [2, 2, 2], origin: -1, periodic: false}",
            "photons": "{medium: {absorption: k^2, scattering: 1}, sources: [{position: [0, 0, 0]}], cells: [4, 4, 4]}",
            "dynamics": None,
            "run": "[{photons: 1e12}]",
            "view": "{pace: 1000}",
        },
    ),
}
GAS = {
    "particles": "[{lattice: square, cells: [6, 6], density: 0.5, temperature: 1}]",
    "forces": "[{pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5}]",
}


@pytest.fixture(scope="module")
def screen():
    with virtual_screen() as name:
        yield name


@pytest.fixture
def watch(carom, screen):
    with watching(carom, screen) as open_window:
        yield lambda **keys: open_window(**{"size": TALL} | keys)


def rows_of(path):
    with path.open() as file:
        return [{name: float(value) for name, value in row.items()} for row in csv.DictReader(file)]


def shown_value(w, name):
    """As the plot has it beside an axis."""
    values = [text.removeprefix(f"{name} = ") for text in w.widgets("text") if text.startswith(f"{name} = ")]
    return float(values[0]) if values else None


def type_into(w, name, text):
    w.click(w.widget("input", name))
    w.do("type", "--delay", 0, "--", text)
    w.press("Return")


def test_any_column_is_plotted_in_two_clicks_in_a_small_window(watch):
    w = watch(
        **FLOW | {"box": "{size: [8, 8], periodic: false}"},
        walls="{x_min: {inflow: [1, 0]}, x_max: {pressure: 0}, post: {sphere: {center: [4, 4], radius: 1}}}",
        fluid="{spacing: 0.5, kinematic_viscosity: 0.1, speed: 2}",
        run="[{time: 1}]",
        output="[{thermo: thermo.csv}]",
        view="{pace: full}",
        size=(700, 420),
    )
    w.await_title("finished")
    last = rows_of(w.folder / "run/thermo.csv")[-1]
    button = w.widget("list", "plot")
    w.click(button)
    items = w.widgets("item")
    assert list(items) == list(last)
    assert len(items) > 25
    assert all(x + width <= 700 and y + height <= 420 for x, y, width, height in items.values())
    w.press("Escape")
    for name in ("fluid_mass", "fluid_max_speed", "post.force_x"):
        # Both clicks come at once, sooner than any frame.
        w.do("mousemove", *button, "click", 1, "mousemove", items[name][0] + 9, items[name][1] + 9, "click", 1)
        w.do("mousemove", 2, 2)
        assert shown_value(w, name) == pytest.approx(last[name], rel=1e-5)
    assert {"time", "0", "0.2", "0.4", "0.6", "0.8", "1"} <= set(w.widgets("text"))
    w.close(0)
    assert not list(w.folder.glob("**/*.ini"))


def test_curves_are_plotted_as_they_accumulate_and_their_files_stay_as_they_were(watch, carom):
    curves = {
        "g.csv": ("rdf: g.csv, r_max: 3, bins: 12", "r", "g"),
        "m##%s.csv": ("msd: 'm##%s.csv'", "time", "msd"),
        "h.csv": ("histogram: h.csv, of: speed, range: [0, 2], bins: 4", "speed", "density"),
        "p.csv": ("profile: p.csv, axis: x, bins: 4", "x", "temperature"),
        "s.csv": ("structure_factor: s.csv, bins: 8, vectors: 50", "q", "s"),
        "c.csv": ("correlation: c.csv, of: [pressure]", "time", "integral"),
        "n.csv": ("coordination: n.csv, cutoff: 1.5", "time", "coordination"),
    }
    outputs = ", ".join(f"{{{keys}, every: 5}}" for keys, _, _ in curves.values())
    keys = GAS | {"run": "[{steps: 2000}]", "output": f"[{outputs}]", "view": "{pace: 0.1}"}
    w = watch(**keys)
    w.choose("plot", "g.csv: g")
    wait_for(lambda: {"r", "g"} <= set(w.widgets("text")), "the first samples")
    w.await_title("running")
    w.press(*["bracketright"] * 10)
    w.await_title("finished")
    w.click(w.widget("button", "large"))
    for file, (_, x, y) in curves.items():
        w.choose("plot", f"{file}: {y}")
        w.do("mousemove", *w.widget("canvas", "", 0.99))
        rows = rows_of(w.folder / "run" / file)
        curve = [(row.get(x, next(iter(row.values()))), row[y]) for row in rows]
        point = pytest.approx((shown_value(w, x), shown_value(w, y)), rel=1e-5)
        assert point in curve[int(0.97 * len(curve)) :]
    w.close(0)
    unseen = carom.run(**keys)
    assert w.summary()["state_hash"] == unseen.summary["state_hash"]
    assert all((w.folder / "run" / file).read_text() == (unseen.folder / file).read_text() for file in curves)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_slider_changes_a_running_scene_while_it_is_held_and_is_listed_once(watch, engine):
    column, keys = ENGINES[engine]
    w = watch(**ENDLESS | keys, parameters="{k: 0}")
    w.choose("plot", column)
    # A fluid's momentum is a sum of populations, each rounded.
    assert shown_value(w, column) == pytest.approx(0, abs=1e-6)
    x, y, width, _ = w.widgets("slider")["k"]
    w.do("mousemove", x + 3 * width // 4, y + 5, "mousedown", 1)
    wait_for(lambda: shown_value(w, column) > 1e-4, "the run to follow")
    w.do("mousemove", x + 2 * width, y + 5, "mouseup", 1)
    w.await_message("k=1 from time")
    w.close(75)
    assert [change["change"] for change in w.summary()["changed_by_hand"]] == ["k=1"]
    assert not (w.folder / "run.2").exists()


def test_photons_are_plotted_against_their_number_and_so_are_their_arrivals(watch, carom):
    keys = ENGINES["photons"][1] | {
        "photons": "{medium: {scattering: 1}, sources: [{position: [0, 0, 0]}], speed: 1, cells: [4, 4, 4]}",
        "run": "[{photons: 2e5}]",
        "output": "[{histogram: times.csv, range: [0, 4], bins: 4}]",
    }
    w = watch(**keys)
    w.await_title("finished")
    w.do("mousemove", *w.widget("canvas", "", 0.99))
    assert shown_value(w, "step") == 2e5
    w.choose("plot", "times.csv: received")
    w.do("mousemove", *w.widget("canvas", "", 0.99))
    assert shown_value(w, "received") == pytest.approx(rows_of(w.folder / "run/times.csv")[-1]["received"], rel=1e-5)
    w.close(0)
    assert w.summary()["state_hash"] == carom.run(**keys).summary["state_hash"]


def test_a_slider_that_restarts_acts_on_release_and_so_changes_coils_alone(watch):
    w = watch(
        parameters="{amps: -3e-9}",
        box="{size: [4, 4, 4], origin: -2}",
        forces="[{coil: {loop: {center: [0, 0, 0], axis: [0, 0, 1], radius: 1}, current: amps, permeability: 1}}]",
        dynamics=None,
        output="[{probe: middle.csv, points: [[0, 0, 0]]}]",
        view="{streamlines: 2}",
    )
    w.drag(w.widget("slider", "amps"), w.widget("slider", "amps", -0.5))
    w.await_message("Started again with amps=-6e-09, into run.2")
    w.close(0)
    # In the middle of a loop, B = mu I / 2 R.
    assert rows_of(w.folder / "run.2/middle.csv")[0]["magnetic_z"] == pytest.approx(-3e-9, rel=1e-5)
    assert not (w.folder / "run.3").exists()


def test_fields_take_the_keyboard_counts_stay_whole_and_a_refused_value_changes_nothing(watch):
    w = watch(
        **ENDLESS | GAS | {"particles": "[{lattice: square, cells: [n, 6], density: 0.5}]"},
        parameters="{n: 6, h: 0.005}",
        dynamics="{method: verlet, dt: h}",
    )
    type_into(w, "h", "qr")
    w.await_message("'qr' is not a number")
    type_into(w, "h", "-1")
    w.click(w.widget("input", "h"))
    w.press("7", "Escape")
    w.await_title("running, with an error")
    assert "0.005" in w.widgets("text")
    type_into(w, "h", "0.0012345")
    w.click(w.widget("slider", "n", 0.7))
    w.await_message("Started again with n=9, into run.2")
    assert "54 (A: 54)" in w.widgets("text")
    w.close(75)
    assert [change["change"] for change in w.summary()["changed_by_hand"]] == ["h=0.0012345"]


def test_checkboxes_lists_and_sliders_change_the_view(watch):
    w = watch(
        box="{size: [8, 8, 8], origin: -4}",
        walls="{ball: {sphere: {center: [0, 0, 0], radius: 2}}}",
        fluid="{spacing: 1, kinematic_viscosity: 0.1, speed: 1, velocity: [0.1, 0, 0]}",
        dynamics=None,
        output=None,
        view="{slice: false, streamlines: false, vortices: false}",
    )
    for name, item in [("colour", "pressure"), ("colour map", "cividis"), ("walls", "hidden")]:
        w.choose(name, item)
    for name in ("labels", "slice", "clip", "streamlines"):
        w.click(w.widget("checkbox", name))
    w.choose("slice", "across x")
    w.choose("clip", "cuts low z")
    w.click(w.widget("slider", "slice", 0.02))
    for name, value in [("clip", "1.5"), ("streamlines", "3"), ("low", "-2"), ("high", "7")]:
        type_into(w, name, value)
    view = w.view()
    assert (view["color"], view["colormap"], view["walls"], view["labels"]) == ("pressure", "cividis", "hidden", False)
    assert (view["slice"], view["streamlines"], view["range"]) == ({"axis": "x", "position": -4}, 3, [-2, 7])
    assert view["clip"] == {"point": [0, 0, 1.5], "normal": [0, 0, -1]}
    w.close(0)


def test_the_window_fits_a_small_screen_and_scrolls_to_numbers_that_follow_the_run(carom):
    keys = ENDLESS | FLOW | {"parameters": "{nu: 0.5, unused: 1}"}
    keys["fluid"] = "{spacing: 1, kinematic_viscosity: nu, speed: 1}"
    with virtual_screen("1024x600") as screen, watching(carom, screen) as watch:
        w = watch(**keys, size=None)
        geometry = w.window.get_geometry()
        assert geometry.x + geometry.width <= 1024
        assert geometry.y + geometry.height <= 600
        w.resize(600, 420)
        w.click(w.widget("section", "Warnings"))
        assert any(re.search("parameter.*unused", text) for text in w.widgets("text"))
        w.press("Return", "2", "Return")
        w.click((100, 300), button=5, times=20)
        assert "Reynolds number 4 over a length of 8" in w.widgets("text")
        w.click(w.widget("section", "Keys"))
        w.click((100, 300), button=5, times=20)
        assert "hide panel" in w.widgets("text")
        w.close(75)


def again_from_printed_view(w, carom, keys):
    """The screenshot, and the image that a run gives with the printed view."""
    printed = w.answer(lambda: w.press("s", "p")).removeprefix("view: ")
    w.close(0)
    output = f"[{{image: again.png, size: [{w.size[0] - PANEL}, {w.size[1]}]}}]"
    again = carom.run(**keys | {"view": printed, "output": output}).folder / "again.png"
    shot, image = (np.array(Image.open(path), int) for path in (w.folder / "run/screenshot000000.png", again))
    # The camera is printed to six digits, which may move a ray across an edge.
    assert (np.abs(shot - image) > 2).mean() < 1e-3
    return printed


def test_the_fields_controls_make_a_figure_that_the_printed_view_repeats(watch, carom):
    keys = {
        "box": "{size: [8, 8, 8], origin: -4}",
        "walls": "{ball: {sphere: {center: [0, 0, 0], radius: 2}}}",
        "fluid": "{spacing: 0.5, kinematic_viscosity: 0.1, speed: 1, velocity: [0.1*z, 0, 0]}",
        "dynamics": None,
        "output": None,
        "view": """{streamlines: false, camera: {azimuth: 20 + t}, scale_bar: {length: 2, label: 'a "b" \\ µ'}}""",
    }
    w = watch(**keys, size=(600, 1200))
    for name in ("isosurface", "volume", "arrows", "paint walls", "axes", "transparent"):
        w.click(w.widget("checkbox", name))
    for name, text in [("by formula", "speed*x"), ("of", "x^2 + z^2"), ("isosurface", "9"), ("opacity", "0.5")]:
        type_into(w, name, text)
    printed = again_from_printed_view(w, carom, keys)
    for part in ('color: "speed*x"', '{opacity: 0.5, level: [9], of: "x^2 + z^2"}', "volume: 6", "arrows: true"):
        assert part in printed
    for part in ("surface: true", "axes: true", "background: [1, 1, 1, 0]", 'azimuth: "20 + t"'):
        assert part in printed


def test_the_particles_controls_do_too_and_a_bad_formula_is_refused(watch, carom):
    keys = {
        "box": "{size: [8, 8, 8], origin: -4}",
        "particles": "[{positions: [[0, 0, 0], [0.9, 0, 0], [0, 0, 0.8], [0, -2, 0]]}]",
        "forces": "[{contact: hooke, stiffness: 100}]",
        "view": "{camera: {center: [0, 0, 0], height: 10, azimuth: 0, elevation: 0}}",
    }
    w = watch(**keys, size=(600, 1200))
    type_into(w, "hide if", "y < -1 &&")
    w.await_title("with an error")
    assert w.values_at(w.place())["particle"] == [3]
    w.click(w.widget("input", "hide if"))
    w.press("End", "BackSpace", "BackSpace", "Return")
    assert w.values_at(w.place())["particle"] == [0]
    for name in ("force chains", "arrows"):
        w.click(w.widget("checkbox", name))
    w.choose("vector", "force")
    w.click(w.widget("checkbox", "shadows"))
    printed = again_from_printed_view(w, carom, keys)
    for part in ('hide: "y < -1"', "force_chains: 1", "color: contact_force", "vector: force", "shadows: true"):
        assert part in printed
