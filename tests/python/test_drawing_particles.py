"""Pictures of particles whose pixels are known from geometry."""

import numpy as np
import pytest
from drawing import FLAT, FRONT, RIGHT, SCALE, UP, at, circle_of, cover, draw, simulate, value_at

import carom

pytestmark = pytest.mark.filterwarnings("ignore::carom.SceneWarning")

PLACES = [(-3, 1), (-2.1, 1), (3, -2)]
TRIO = {
    "types": {"A": {"mass": 2, "charge": -1}, "B": {"mass": 5, "charge": 0.5}},
    "particles": [
        {"positions": [list(place) for place in PLACES[:2]], "type": "A", "velocity": [1, -2]},
        {"positions": [list(PLACES[2])], "type": "B", "velocity": [3, 0]},
    ],
    # The first two overlap by 0.1.
    "forces": [{"contact": "hooke", "stiffness": 40, "friction": 0, "restitution": 1}],
}


@pytest.mark.parametrize(
    ("color", "values"),
    [
        ("mass", [2, 2, 5]),
        ("charge", [-1, -1, 0.5]),
        ("id", [1, 2, 3]),
        ("force_x", [-4, 4, 0]),
        ("energy", [0.1, 0.1, 0]),
        ("coordination", [1, 1, 0]),
        ("cluster_size", [2, 2, 1]),
        ("x", [-3, -2.1, 3]),
        ("mass*speed^2/10 + (type == B)*y + force", [5, 5, 2.5]),
    ],
)
def test_particles_take_the_colour_of_any_quantity(device, color, values):
    low, high = min(values) - 0.1, max(values) + 0.1
    found = value_at(simulate(device, 2, **TRIO), PLACES, low, high, color=color)
    assert found == pytest.approx(values, abs=(high - low) / 200)


def test_the_order_of_a_crystal_is_its_known_value(device):
    crystal = [{"lattice": "square", "cells": [7, 7]}]
    square = simulate(device, 2, particles=crystal, output=[{"order": "order.csv", "l": 4}])
    place = square.particles["position"][24]
    assert value_at(square, [place], 0, 2, color="order") == pytest.approx([1], abs=0.01)


@pytest.mark.parametrize("method", ["verlet", "events"])
def test_a_condition_hides_just_the_particles_that_meet_it(device, method):
    random = np.random.default_rng(5)
    places = np.array([[x, y] for x in range(-4, 5, 2) for y in range(-4, 5, 2)], float)
    velocities = random.normal(size=places.shape)
    dynamics = {"method": method} | ({"dt": 0.001} if method == "verlet" else {})
    simulation = simulate(device, 2, particles=[{"positions": places}], dynamics=dynamics)
    simulation.particles["velocity"] = velocities
    shown = cover(simulation, hide="velocity_x > 0.3 || x + y > 3")
    hidden = (velocities[:, 0] > 0.3) | (places.sum(axis=1) > 3)
    assert [at(shown, *place) for place in places] == pytest.approx(1.0 * ~hidden)


def test_a_hidden_particle_leaves_no_trail(device):
    moving = [{"positions": [[-4, 2], [-4, -2]], "velocity": [6, 0]}]
    view = {"camera": FLAT, "labels": False, "trails": 1}
    simulation = simulate(device, 2, particles=moving, view=view)
    for _ in range(5):
        simulation.advance(time=0.15)
        shown = cover(simulation, hide="y < 0")
    assert at(shown, -1.5, 2) > 0.2
    assert shown[UP < 0].max() == 0


def test_each_molecule_has_one_colour_and_a_hidden_end_takes_its_bond(device):
    template = {"types": ["A", "A"], "positions": [[0, 0], [2, 0]], "bonds": [[0, 1]]}
    bonded = {"forces": [{"bond": "harmonic", "k": 1, "r0": 2}], "types": {"A": {}}}
    simulation = simulate(device, 2, side=9, particles=[{"molecules": 3, "template": template}], **bonded)
    ends = np.array([[[-1, y], [1, y]] for y in (-2, 0, 2)], float)
    simulation.particles["position"] = ends.reshape(-1, 2)
    pixels = draw(simulation, color="molecule")
    colors = [{tuple(at(pixels, *end)) for end in pair} for pair in ends]
    assert [len(each) for each in colors] == [1, 1, 1]
    assert len(set.union(*colors)) == 3
    shown = cover(simulation, hide="molecule == 2 && x > 0")
    assert [at(shown, *place) > 0.5 for place in [(-1, 0), (-0.4, 0), (0.4, 0), (1, 0), (0.4, 2)]] == [1, 0, 0, 0, 1]


def test_force_chains_join_the_centres_and_are_as_wide_as_their_force(device):
    # Pairs of disks of diameter 4 overlap by 0.1 and by 0.3.
    places = [[-2, 2.5], [1.9, 2.5], [-2, -2.5], [1.7, -2.5]]
    simulation = simulate(device, 2, particles=[{"positions": places, "diameter": 4}], forces=TRIO["forces"])

    def chains(threshold, **view):
        pixels = draw(simulation, force_chains=threshold, **view, colormap="viridis", range=[0, 12])
        return np.ptp(pixels, axis=2) > 35

    both, strong = chains(0.1), chains(True)
    column = both[:, both.shape[1] // 2]
    assert [column[:100].sum(), column[100:].sum()] == pytest.approx([0.36 * 4 * SCALE / 3, 0.36 * 4 * SCALE], abs=1.5)
    assert not strong[UP > 0].any()
    assert np.array_equal(chains(0.1, hide="id == 2"), strong)
    assert (RIGHT[strong].mean(), UP[strong].mean()) == pytest.approx((-0.15, -2.5), abs=0.05)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_cap_and_an_arrow_show_the_way_that_a_particle_faces(device, dimensions):
    facing = [0.6, -0.8] if dimensions == 2 else [0.6, 0, -0.8]
    simulation = simulate(
        device,
        dimensions,
        particles=[{"positions": [[0] * dimensions], "diameter": 3}],
        forces=[{"active": {"force": 1, "rotational_diffusivity": 0}}],
    )
    simulation.particles["orientation"] = [facing]
    plain = draw(simulation)
    for view in ({"orientations": True}, {"arrows": True, "vector": "orientation"}):
        right, up, _ = circle_of(np.abs(draw(simulation, **view) - plain).max(axis=2) > 20)
        assert np.degrees(np.arctan2(up, right)) == pytest.approx(np.degrees(np.arctan2(-0.8, 0.6)), abs=3)


def test_a_shadow_falls_on_the_floor_along_the_light_and_softens_with_the_height(device):
    camera = FRONT | {"elevation": 90}
    edges = []
    for height in (1.5, 5):
        ball = [{"positions": [[-2.5, 3, height - 7]], "diameter": 1.5}]
        simulation = simulate(device, particles=ball)
        dark = (draw(simulation, camera=camera) - draw(simulation, camera=camera, shadows=True))[:, :, 0]
        dark[np.hypot(RIGHT + 2.5, UP - 3) < 0.8] = 0
        right, up, radius = circle_of(dark / (0.3 * 255))
        # The light comes from (-0.45, 0.65, 0.62), and draws the disk out by the inverse of the last.
        assert (right, up) == pytest.approx((-2.5 + height * 0.45 / 0.62, 3 - height * 0.65 / 0.62), abs=0.1)
        assert radius == pytest.approx(0.75 * SCALE / 0.62**0.5, rel=0.1)
        edges.append(((dark > 10) & (dark < 65)).sum())
    assert edges[1] > 2 * edges[0]


def test_drawing_measures_leaves_a_run_as_it_was(device):
    grains = {
        "particles": [{"lattice": "hex", "cells": [14, 8], "diameter": {"uniform": [0.9, 1.1]}, "temperature": 1}],
        "forces": [{"contact": "hooke", "stiffness": 1000, "friction": 0.5, "restitution": 0.8}],
    }
    seen, unseen = simulate(device, 2, **grains), simulate(device, 2, **grains)
    for _ in range(4):
        seen.advance(steps=37)
        view = {"force_chains": True, "color": "force + order + spin", "hide": "coordination + cluster_size < 2"}
        assert np.array_equal(draw(seen, **view), draw(seen, **view))
    unseen.advance(steps=4 * 37)
    for name in ("position", "velocity"):
        assert np.array_equal(seen.particles[name], unseen.particles[name])


@pytest.mark.parametrize(
    ("view", "advice"),
    [
        ({"force_chains": True}, "add a `contact` force"),
        ({"color": "force"}, "hard particles"),
        ({"hide": "energy > 0"}, "no energy"),
        ({"color": "cluster_size"}, "with a `cutoff`"),
        ({"orientations": True}, "no orientation"),
        ({"color": "mas"}, "did you mean 'mass'"),
        ({"hide": "z > 0"}, "cannot depend on 'z'"),
        ({"isosurface": 1}, "other fields"),
        ({"shadows": True}, "three dimensions"),
        ({"walls": "cut"}, "use `clip`"),
        ({"camera": {"height": "t - 1"}}, "must be positive"),
        ({"background": [0, 0, 0, 0.5]}, "opaque or transparent"),
    ],
)
def test_a_view_that_the_particles_cannot_serve_is_refused(view, advice):
    with pytest.raises(carom.SceneError, match=advice):
        simulate("cpu", 2, particles=[{"positions": [[0, 0]]}], dynamics={"method": "events"}, view=view)
