"""Pictures of fields whose pixels are known from geometry."""

import numpy as np
import pytest
from drawing import FRONT, RIGHT, SCALE, UP, at, circle_of, cover, draw, simulate, still_fields, value_at

import carom

pytestmark = pytest.mark.filterwarnings("ignore::carom.SceneWarning")


def fluid(spacing=0.25, **keys):
    return {"spacing": spacing, "kinematic_viscosity": 0.5, "speed": 10} | keys


@pytest.mark.parametrize("seed", range(3))
def test_the_isosurface_of_a_distance_is_a_sphere_of_that_radius(device, seed):
    random = np.random.default_rng(seed)
    (x, y, z), radius = random.uniform(-1, 1, 3).tolist(), float(random.uniform(1.5, 3.5))
    distance = f"sqrt((x - {x})^2 + (y - {y})^2 + (z - {z})^2)"
    grid = simulate(device, grid=still_fields(u=distance, v="z"))
    flow = simulate(device, fluid=fluid(scalars={"dye": {"diffusivity": 0.01, "initial": distance}}))
    for simulation, view in [
        (grid, {"isosurface": radius}),
        (grid, {"isosurface": {"of": "-u^2", "level": -(radius**2)}, "color": "v"}),
        (flow, {"isosurface": {"of": "dye", "level": radius}, "color": "speed"}),
    ]:
        right, up, pixels = circle_of(cover(simulation, **view))
        # The outline is smoothed outward, by a third of a pixel.
        assert pixels == pytest.approx(SCALE * radius, abs=0.5)
        assert (right, up) == pytest.approx((x, z), abs=0.2 / SCALE)
    # In perspective the outline is that of the tangents from the eye.
    camera = FRONT | {"center": [x, y, z], "projection": "perspective"}
    eye = 5 / np.tan(np.radians(15))
    outline = radius / (1 - (radius / eye) ** 2) ** 0.5
    inside = np.hypot(RIGHT, UP) < 4
    assert circle_of(inside * cover(grid, isosurface=radius, camera=camera))[2] == pytest.approx(
        SCALE * outline, abs=0.5
    )


def test_each_translucent_shell_takes_its_share_and_a_wall_makes_none(device):
    simulation = simulate(device, grid=still_fields(u="sqrt(x^2 + y^2 + z^2)"))
    shells = cover(simulation, isosurface={"level": [4, 1.5], "opacity": 0.3})
    assert at(shells, 0, 0) == pytest.approx(1 - 0.7**4, abs=0.01)
    slant = (1 - (2 / 4) ** 2) ** 0.5
    assert at(shells, 2, 0) == pytest.approx(1 - 0.7 ** (2 / slant), abs=0.01)
    walled = simulate(device, grid=still_fields(u=1), walls={"ball": {"sphere": {"center": [0, 0, 0], "radius": 3}}})
    assert cover(walled, isosurface=0.5, walls="hidden").max() == 0


def test_a_volume_absorbs_by_beers_law(device):
    simulation = simulate(device, grid=still_fields(u="(x > 0)*(1 - 0.5*(z > 0))"))
    fog = cover(simulation, volume=2, range=[0, 1])
    assert [at(fog, *place) for place in [(-2, 2), (2, -2), (2, 2)]] == pytest.approx(
        1 - np.exp([0, -2, -0.5]), abs=0.01
    )
    halved = cover(simulation, volume=2, range=[0, 1], clip={"normal": [0, -1, 0]})
    assert at(halved, 2, -2) == pytest.approx(1 - np.exp(-1), abs=0.01)


def headings(arrows, places):
    """An arrow lies along its longest axis, and its head outweighs its tail."""
    for right, up in places:
        near = arrows * (np.maximum(abs(RIGHT - right), abs(UP - up)) < 1)
        offsets = np.stack([(RIGHT - right).ravel(), (UP - up).ravel()])
        axis = np.linalg.eigh(np.cov(offsets, aweights=near.ravel()))[1][:, 1]
        ahead = axis @ offsets
        wider = np.average(np.sign(ahead) * np.abs([-axis[1], axis[0]] @ offsets), weights=near.ravel())
        yield np.angle(complex(*axis * np.sign(wider)))


@pytest.mark.parametrize("dimensions", [2, 3])
def test_arrows_point_along_a_known_flow_and_down_a_gradient(device, dimensions):
    up = "y" if dimensions == 2 else "z"
    turning = [f"-{up}", "x"] if dimensions == 2 else [f"-{up}", 0, "x"]
    flow = simulate(device, dimensions, fluid=fluid(0.4, velocity=turning))
    grid = simulate(device, dimensions, grid=still_fields(0.4, u=f"x^2 + {up}^2", a=up, b="-x", c=0))
    places = [(4, 0), (-4, 2), (2, -4), (-2, -4), (4, 4)]
    angles = np.angle([complex(*place) for place in places])
    plain = {"arrows": 49, "colormap": "gray", "range": [1e3, 2e3]}
    if dimensions == 3:
        plain["slice"] = {"axis": "y"}
    for simulation, view, turn in [
        (flow, {}, np.pi / 2),
        (grid, {}, np.pi),
        (grid, {"vector": ["a", "b"] if dimensions == 2 else ["a", "c", "b"]}, -np.pi / 2),
    ]:
        found = np.array(list(headings(draw(simulation, **plain, **view)[:, :, 0], places)))
        assert np.abs(np.angle(np.exp(1j * (found - angles - turn)))).max() < np.radians(3)


@pytest.mark.parametrize("seed", range(3))
def test_streamlines_find_a_small_eddy_in_a_stream(device, seed):
    x, y = np.random.default_rng(seed).uniform(-3, 3, 2).tolist()
    near = f"(x - {x})^2 + (y - {y})^2 < 0.7^2"
    velocity = [f"({near})*({y} - y - 1) + 1", f"({near})*(x - {x})"]
    simulation = simulate(device, 2, fluid=fluid(0.0625, velocity=velocity))
    lines = draw(simulation, streamlines=1, colormap="gray", range=[1e3, 2e3])[:, :, 0] > 30
    angles = np.arctan2(UP - y, RIGHT - x)[lines & (np.hypot(RIGHT - x, UP - y) < 0.65)]
    assert np.histogram(angles, 12, (-np.pi, np.pi))[0].min() >= 3
    assert lines[np.hypot(RIGHT - x, UP - y) > 1].mean() < 0.02


def test_a_pipe_is_painted_with_the_shear_stress_and_pressure_of_poiseuille_flow(device):
    pipe = {"cylinder": {"center": [0, 0, 0], "axis": [1, 0, 0], "radius": 4}, "hollow": True}
    keys = fluid(density=3, velocity=["2*(1 - (y^2 + z^2)/16)", 0, 0], pressure="0.1*x")
    simulation = simulate(device, fluid=keys, walls={"pipe": pipe})
    middle = (abs(UP) < 3) & (abs(RIGHT) < 5)

    def painted(color):
        return draw(simulation, surface=True, color=color, colormap="gray", range=[-1, 2])[middle, 0]

    # The stress is 2 density viscosity speed / radius. A grey level is about 0.012, or 1% of that.
    assert np.abs(painted("shear_stress") - painted("1.5 + 0*pressure")).mean() < 1.5
    assert np.abs(painted("shear_stress") - painted("1.4 + 0*pressure")).mean() > 5
    assert np.abs(painted("pressure") - painted("0.1*x + 0*pressure")).max() <= 1


def test_the_shear_on_a_sphere_follows_a_thin_boundary_layer(device):
    """The speed along the sphere is sin(angle) (1 - exp(-height / 0.75)), in a layer three cells thick."""
    r = "sqrt(x^2 + y^2 + z^2)"
    layer = f"(1 - exp((3.5 - {r})/0.75))/{r}^2"
    velocity = [f"(y^2 + z^2)*{layer}", f"-x*y*{layer}", f"-x*z*{layer}"]
    ball = {"sphere": {"center": [0, 0, 0], "radius": 3.5}}
    simulation = simulate(device, fluid=fluid(velocity=velocity), walls={"ball": ball})
    view = {"surface": True, "colormap": "gray", "range": [0, 1.6]}
    painted = draw(simulation, color="shear_rate", **view)[:, :, 0]
    exact = draw(simulation, color=f"sqrt(y^2 + z^2)/{r}/0.75 + 0*pressure", **view)[:, :, 0]
    # A parabola is 3% short on this profile, and blending across a curved wall may cost as much again.
    for near, far in [(0, 1), (1, 2), (2, 3)]:
        band = (near <= abs(RIGHT)) & (abs(RIGHT) < far) & (np.hypot(RIGHT, UP) < 3.2)
        assert painted[band].mean() == pytest.approx(exact[band].mean(), rel=0.07)


def test_what_is_no_number_is_grey_and_a_volume_of_both_signs_is_clear_at_zero(device):
    plane = draw(simulate(device, 2, grid=still_fields(u="x")), color="log(u)")
    assert at(plane, -3, 0) == pytest.approx([140] * 3, abs=1)
    assert np.ptp(at(plane, 3, 0)) > 50
    fog = cover(simulate(device, grid=still_fields(u="(x > 2) - (x < -2)")), volume=2)
    assert [at(fog, x, 0) for x in (-4, 0, 4)] == pytest.approx(1 - np.exp([-2, 0, -2]), abs=0.01)


def test_a_formula_of_fields_colours_the_plane(device):
    simulation = simulate(device, 2, fluid=fluid(velocity=["0.5*y", 0], density=2), parameters={"k": 3})
    places = [(2.025, 3.025), (-3.025, -1.025)]
    assert value_at(
        simulation, places, -8, 8, color="k*velocity_x + x*shear_stress", streamlines=False
    ) == pytest.approx([1.5 * y + 0.5 * x for x, y in places], abs=0.07)


@pytest.mark.parametrize(
    "view",
    [{"slice": {"axis": "y", "position": 1}}, {"clip": {"point": [0, 1.125, 0], "normal": [0, -1, 0]}, "slice": False}],
)
def test_a_cut_shows_the_true_section_of_a_solid_against_any_colour(device, view):
    ball = {"sphere": {"center": [0, 0, 0], "radius": 3}}
    simulation = simulate(device, grid=still_fields(u=0.8), walls={"ball": ball})
    style = {"walls": "cut"} if view["slice"] else {}
    pixels = draw(simulation, **view, **style, colormap="gray", range=[0, 1])[:, :, 0]
    distance, radius = np.hypot(RIGHT, UP), (9 - 1.125**2) ** 0.5
    outline = pixels < 120
    assert distance[outline].mean() == pytest.approx(radius, abs=0.5 / SCALE)
    assert outline.sum() > 0.7 * 2 * np.pi * radius * SCALE
    # The grey of this map is that of the solid, which only its hatching tells apart.
    assert pixels[distance < radius - 0.2].std() > 5
    assert pixels[distance > 3.2].std() < 0.5


@pytest.mark.parametrize(
    ("view", "advice"),
    [
        ({"isosurface": []}, "from 1 to 8 levels"),
        ({"isosurface": {"of": "mass"}}, "belongs to particles"),
        ({"color": "shear_stress"}, "viscosity is a formula"),
        ({"color": "log(presure)"}, "did you mean 'pressure'"),
        ({"color": "+".join(f"sin({k}*x)" for k in range(2, 25))}, "at most 255 characters and 64 terms"),
        ({"vector": ["speed", "w", "speed"]}, "'w' is no field"),
        ({"arrows": 2.5}, "whole number of arrows"),
        ({"surface": True}, "walls that are shapes"),
        ({"range": [0, 1], "ticks": [0, 2]}, "outside the `range`"),
        ({"scale_bar": 100}, "twice as long as the box"),
        ({"hide": "x > 0"}, "is for particles"),
        ({"axes": ["x", "y"]}, "axes: true"),
    ],
)
def test_a_view_that_the_fields_cannot_serve_is_refused(view, advice):
    with pytest.raises(carom.SceneError, match=advice):
        simulate("cpu", fluid=fluid(1, kinematic_viscosity="0.5 + 0.1*shear_rate"), view=view)
