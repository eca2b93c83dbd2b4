"""Event-driven scenes and walls, as a user meets them."""

import numpy as np
import pytest

EVENTS = {"dynamics": "{method: events}", "run": "[{time: 1}]", "box": "{size: [9, 9], periodic: [true, false]}"}
GAS = EVENTS | {"particles": "[{random: 20, temperature: 1}]"}
DISK = "sphere: {center: [4, 4], radius: 1}"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (
            {"particles": "[{positions: [[3, 3], [0.2, 5], [8.7, 5]]}]"},
            "particles 1 and 2 (counting from 0) overlap by 50%",
        ),
        ({"particles": "[{positions: [[3, 0.2]]}]"}, "overlaps the wall 'y_min'"),
        ({"particles": "[{positions: [[3, 4]], diameter: 5}]"}, "enlarge it to"),
        ({"particles": "[{positions: [[4, 4]]}]", "walls": f"{{w: {{{DISK}}}}}"}, "inside the wall 'w'"),
        ({"walls": "{y_min: {velocity: [0, 1]}}"}, "along its normal"),
        ({"run": "[{steps: 5}]"}, "`events` has no steps"),
        ({"output": "[{thermo: t.csv, every: 5}]"}, "use `interval`"),
        ({"dynamics": "{method: events, dt: 1}"}, "no stage uses 'dt'"),
        ({"dynamics": "{method: verlet, dt: 0.01, growth: 1}"}, "only grains with a `contact` can grow"),
        ({"dynamics": "{method: events, restitution: 1.1}"}, "from 0 to 1"),
        ({"dynamics": "{method: events, thermostat: {method: bussi, temperature: 1, tau: 1}}"}, "use `andersen`"),
        ({"forces": "[{pair: wca, epsilon: 1, sigma: 1}]"}, "only `gravity` acts"),
        ({"walls": "{x_min: {absorb: true}}"}, "no face 'x_min'"),
        ({"walls": "{y_min: {absorbs: true}}"}, "did you mean 'absorb'?"),
        ({"walls": "{w: {plane: {point: [1, 1], normal: [1, 0]}}}"}, "across the periodic x axis"),
    ],
)
def test_what_events_refuse(carom, keys, words):
    message = carom.refusal(**(GAS | keys))
    assert message.startswith("scene.yaml:")
    assert words in message


def test_rows_fall_on_multiples_of_the_interval(carom):
    results = carom.run(
        **(GAS | {"run": "[{time: 0.7}, {time: 0.5}]", "output": "[{thermo: thermo.csv, interval: 0.3}]"})
    )
    assert results.thermo()["time"] == pytest.approx([0, 0.3, 0.6, 0.9, 1.2])
    assert "collisions_per_second" in results.summary["stages"][0]
    assert carom.run_file(results.folder / "scene.yaml").summary["state_hash"] == results.summary["state_hash"]


def test_until_watches_a_wall(carom):
    keys = {"walls": "{y_max: {absorb: true}}", "run": "[{time: 100, until: y_max.absorbed.A >= 10}]"}
    thermo = carom.run(**(GAS | keys)).thermo()
    assert thermo["y_max.absorbed"][-2] < 10 <= thermo["y_max.absorbed"][-1]
    assert (thermo["particles"] + thermo["y_max.absorbed"] == 20).all()


def test_soft_particles_that_overlap_cannot_turn_hard(carom, liquid):
    run = "[{steps: 50}, {time: 1, set: {dynamics.method: events}}]"
    message = carom.run(**liquid, run=run, status=1).stderr
    assert "the stage 'stage2' cannot begin: particles" in message
    assert "hard particles cannot; put a `minimize` stage before it" in message


@pytest.mark.long
def test_a_jam_ends_its_stage_with_a_message(carom, root):
    results = carom.run_file(root / "scenes/close-packing.yaml", "--quiet")
    assert "jammed at a packing of 0.6" in results.stderr
    assert results.summary["stages"][0]["jammed"]


@pytest.mark.long
def test_the_galton_board_heaps_its_balls_in_the_middle(carom, root):
    thermo = carom.run_file(root / "scenes/galton-board.yaml").thermo()
    counts = [thermo[f"{name}.absorbed"][-1] for name in ["far_left", "left", "middle", "right", "far_right"]]
    assert sum(counts) == 300
    # The three inner bins span 0.4 of the board. Both bounds are three standard errors.
    assert sum(counts[1:4]) > 0.4 * 300 + 3 * np.sqrt(300 * 0.4 * 0.6)
    assert abs(sum(counts[:2]) - sum(counts[3:])) < 3 * np.sqrt(300 - counts[2])


@pytest.mark.long
def test_light_particles_effuse_twice_as_fast(carom, root):
    thermo = carom.run_file(root / "scenes/effusion.yaml").thermo()
    rates = [-np.log(1 - thermo[f"x_max.absorbed.{name}"][-1] / 2500) for name in ["light", "heavy"]]
    # Some 60 heavy ones leave, so the ratio has a standard error of 0.3.
    assert rates[0] / rates[1] == pytest.approx(2, abs=0.9)


def test_the_cradle_and_the_break_run(carom, root):
    assert carom.run_file(root / "scenes/cradle.yaml").thermo()["kinetic_energy"] == pytest.approx(1)
    assert carom.run_file(root / "scenes/pool-break.yaml").thermo()["collisions"][-1] > 15


@pytest.mark.parametrize(("first", "second"), [(8, 1), (1, 8), (2.5, 8), (0.1, 2.5), (1, 1), (0, 8)])
def test_an_overlap_is_found_between_any_two_size_classes(carom, first, second):
    apart = 0.9 * (first + second) / 2
    places = [
        (0.01, 10, first),
        (40.01 - apart, 10, second),
        *((5 + 9 * k, 30, d) for k, d in enumerate([8, 2.5, 1, 0.1])),
    ]
    sources = ", ".join(f"{{positions: [[{x}, {y}]], diameter: {d}}}" for x, y, d in places)
    message = carom.refusal(
        box="{size: [40, 40]}", particles=f"[{sources}]", dynamics="{method: events}", run="[{time: 1}]"
    )
    assert "particles 0 and 1 (counting from 0) overlap by 10%" in message
