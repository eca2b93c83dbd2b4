"""Walls that are displaced or slide: the volume that they leave, where they stay, and the motions that are refused."""

import meshing
import numpy as np
import pytest

SLIT = "{size: [6, 6, 10], periodic: [true, true, false]}"
GRAINS = {
    "box": SLIT,
    "particles": "[{random: 200, diameter: {uniform: [0.9, 1.1]}}]",
    "forces": "[{contact: hertz, young: 1e4, restitution: 0.3, friction: 0.3}]",
    "dynamics": "{method: verlet, dt: 0.002}",
    "output": "[{thermo: thermo.csv, every: 100}]",
}
LID = "{z_max: {displacement: [0, 0, -t]}}"


def test_a_lid_counts_in_the_volume_and_the_pressure_is_its_load(carom):
    lid = "{z_max: {displacement: [0, 0, '-min(5.4, t)']}}"
    thermo = carom.run(**GRAINS, walls=lid, run="[{time: 10}]").thermo()
    assert thermo["volume"] == pytest.approx(36 * (10 - thermo["time"].clip(None, 5.4)))
    assert thermo["packing"] * thermo["volume"] == pytest.approx(thermo["packing"][0] * 360)
    assert thermo["packing"][-1] > 0.6
    # At rest, the virial theorem makes the two equal.
    assert thermo["pressure_zz"][-1] == pytest.approx(thermo["z_max.force_z"][-1] / 36, rel=2e-3)


def test_a_barostat_holds_its_pressure_under_a_displaced_face(carom):
    """An ideal gas at constant pressure has a mean volume of (N + 1) kT / P."""
    results = carom.run(
        box="{size: [6, 6, 10], periodic: [true, true, false]}",
        walls="{z_max: {displacement: [0, 0, -5]}}",
        particles="[{random: 200, diameter: 0, temperature: 1}]",
        dynamics="{method: verlet, dt: 0.01, thermostat: {method: langevin, temperature: 1, tau: 0.5}, "
        "barostat: {pressure: 1, tau: 1, axes: [xy]}}",
        run="[{time: 100}]",
        output="[{thermo: thermo.csv, every: 20}, {trajectory: out.xyz, every: 200}]",
    )
    # The volume varies by 7%, in some 50 independent samples.
    assert np.mean([5 * np.prod(f.cell.lengths()[:2]) for f in results.frames()[5:]]) == pytest.approx(201, rel=0.05)
    assert results.thermo()["pressure"][50:].mean() == pytest.approx(1, rel=0.05)


def test_curves_count_the_volume_between_the_faces(carom):
    results = carom.run(
        box=SLIT,
        walls="{z_max: {displacement: [0, 0, -5]}}",
        particles="[{random: 360, diameter: 0, temperature: 1}]",
        run="[{steps: 10}]",
        output="[{profile: x.csv, axis: x, bins: 3, every: 5}, {profile: z.csv, axis: z, bins: 2, every: 5}]",
    )
    assert results.thermo("x.csv")["density"].mean() == pytest.approx(2)
    assert results.thermo("z.csv")["density"].mean() == pytest.approx(2)


@pytest.mark.parametrize(("low", "high"), [(0, -5), (3, 1), (-3, -1)])
def test_the_slabs_of_a_profile_lie_between_the_faces(carom, low, high):
    height = 10 + high - low
    middles = low + height * (np.arange(5) + 0.5) / 5
    profile = carom.run(
        box=SLIT,
        walls=f"{{z_min: {{displacement: [0, 0, {low}]}}, z_max: {{displacement: [0, 0, {high}]}}}}",
        particles=f"[{{positions: {[[1, 1, z] for z in middles.clip(0.01, 9.99).tolist()]}, diameter: 0}}]",
        run="[{steps: 2}]",
        output="[{profile: z.csv, axis: z, bins: 5, every: 1}]",
    ).thermo("z.csv")
    assert profile["position"] == pytest.approx(middles)
    counts = np.histogram(middles.clip(0.01, 9.99), 5, (low, low + height))[0]
    assert profile["density"] == pytest.approx(counts / (36 * height / 5))


COLUMN = {
    "forces": "[{contact: hooke, stiffness: 1e4, restitution: 0.3, friction: 0.5}]",
    "dynamics": "{method: verlet, dt: 0.0005}",
    "output": "[{thermo: thermo.csv, every: 100}, {checkpoint: s.h5}, {trajectory: out.xyz}]",
}


def pressed_column(carom):
    """Five grains between a floor at 0.02 and a lid at 4.94."""
    return carom.run(
        **COLUMN,
        box="{size: [3, 3, 5], periodic: [true, true, false]}",
        walls="{z_min: {displacement: [0, 0, '0.02*min(1, t)']}, z_max: {displacement: [0, 0, '-0.06*min(1, t)']}}",
        particles=f"[{{positions: {[[1, 1, k + 0.5] for k in range(5)]}}}]",
        run="[{time: 3}]",
    )


BY_HAND = "{z_min: {displacement: [0, 0, 0.02]}, z_max: {displacement: [0, 0, -0.06]}}"


@pytest.mark.parametrize("name", ["s.h5", "out.xyz"])
@pytest.mark.parametrize("keys", [{}, {"box": "{size: [3, 3, 5], origin: 0}", "walls": BY_HAND}])
def test_a_pressed_bed_keeps_its_load_as_a_source(carom, name, keys):
    first = pressed_column(carom)
    thermo = carom.run(**COLUMN, **keys, particles=f"[{{file: {first.folder / name}}}]", run="[{time: 0.2}]").thermo()
    assert thermo["volume"] == pytest.approx(9 * 4.92)
    assert thermo["z_max.force_z"][-1] == pytest.approx(1e4 * 0.08 / 6, rel=1e-3)


@pytest.mark.parametrize("name", ["s.h5", "out.xyz"])
@pytest.mark.parametrize("keys", [{}, {"box": "{size: [3, 3, 5]}"}, {"box": "{origin: 0}"}])
def test_a_face_is_never_displaced_twice(carom, name, keys):
    particles = f"[{{file: {pressed_column(carom).folder / name}}}]"
    refusal = carom.refusal(**COLUMN, **keys, particles=particles, walls=BY_HAND, run="[{time: 0.2}]")
    assert "where it last stood" in refusal


@pytest.mark.parametrize("ending", ["xyz", "data", "gsd", "lammpstrj", "h5"])
@pytest.mark.parametrize("tilt", [0, 0.3])
def test_a_gas_that_followed_its_faces_outward_lies_in_the_box_of_its_file(carom, ending, tilt):
    first = carom.run(
        box=f"{{size: [6, 6, 10], periodic: [true, true, false], tilt: [0, {tilt}, 0]}}",
        walls="{z_min: {displacement: [0, 0, -t]}, z_max: {displacement: [0, 0, t/2]}}",
        particles="[{random: 200, diameter: 0, temperature: 9}]",
        dynamics="{method: verlet, dt: 0.01}",
        run="[{time: 2}]",
        output=f"[{{{'checkpoint' if ending == 'h5' else 'trajectory'}: s.{ending}}}, {{trajectory: out.xyz}}]",
    )
    frame = carom.first_frame(box="{periodic: [true, true, false]}", particles=f"[{{file: {first.folder}/s.{ending}}}]")
    assert frame.info["Origin"] == pytest.approx([-2 * tilt, 0, -2], abs=1e-5)
    assert frame.cell[2] == pytest.approx([13 * tilt, 0, 13], abs=1e-5)
    assert frame.positions[:, 2].min() < -0.5
    assert frame.positions == pytest.approx(first.frames()[-1].positions, abs=1e-5)


HOLDING = (
    "[{name: press, time: 8, until: z_max.force_z > 500}, {name: hold, time: 1, set: {walls.z_max.displacement: null}}"
)


def test_a_lid_stays_where_its_displacement_was_taken_away(carom):
    results = carom.run(**GRAINS, walls=LID, run=HOLDING + ", {time: 0.5}]")
    stopped_at, thermo = results.summary["stages"][0]["time"], results.thermo()
    assert stopped_at < 6
    assert thermo["volume"] == pytest.approx(36 * (10 - thermo["time"].clip(None, stopped_at)))
    assert thermo["z_max.force_z"][-1] > 0


def test_a_held_lid_is_in_the_checkpoint(carom):
    keys = GRAINS | {"walls": LID, "output": "[{thermo: thermo.csv, every: 100}, {checkpoint: s.h5}]"}
    longer = HOLDING.replace("time: 1,", "time: 2,") + "]"
    unbroken = carom.run(**keys, run=longer)
    first = carom.run(**keys, run=HOLDING + "]")
    carom("run", carom.scene(**keys, run=longer), "-o", first.folder, "--device", carom.device, "--resume")
    assert (first.folder / "thermo.csv").read_text() == (unbroken.folder / "thermo.csv").read_text()


def moving(first, *stages):
    return GRAINS | {
        "walls": f"{{z_max: {{displacement: [0, 0, '{first}']}}}}",
        "run": "[" + ", ".join(stages) + "]",
    }


def then(formula):
    return f"{{time: 1, set: {{walls.z_max.displacement: [0, 0, '{formula}']}}}}"


@pytest.mark.parametrize(
    "keys",
    [
        moving("-t_stage", "{time: 1}", "{time: 1}"),
        moving("-t", "{time: 1}", then("0")),
        moving("0", "{time: 1}", then("-2")),
        moving("-(t > 0.3)", "{time: 1}"),
        moving("-t", "{time: 5, until: z_max.force_z > 500}", then("-t_stage")),
        moving("-t", "{time: 1}", "{time: 1, set: {walls.z_max.displacement: null}}", then("-t")),
    ],
)
def test_a_wall_that_would_jump_is_refused(carom, keys):
    assert "the wall 'z_max' would jump" in carom.refusal(**keys)


@pytest.mark.parametrize(
    "keys",
    [
        moving("-t", "{time: 1}", then("-1 + t_stage")),
        moving("-t", "{time: 5, until: z_max.force_z > 500}", then("-(t - t_stage) + t_stage")),
        moving("-t", "{time: 1}", "{time: 1, set: {walls.z_max.displacement: null}}", then("-1 - t_stage")),
        moving("0.1*sin(2*pi*t_stage)", "{time: 1}", "{time: 1}"),
        moving("-2", "{time: 1}"),
    ],
)
def test_a_wall_that_goes_on_from_where_it_was_is_accepted(carom, keys):
    carom("check", carom.scene(**keys))


def test_a_jump_that_only_the_run_reveals_ends_it(carom):
    keys = moving("-min(t, 1)", "{time: 5, until: time > 0.3}", then("-1"))
    assert "would jump" in carom.run(**keys, status=1).stderr


def test_the_time_step_is_judged_by_the_speed_of_the_walls_too(carom):
    assert "at a speed of 7:" in carom("check", carom.scene(**moving("-7*t", "{time: 0.1}"))).stdout


BLOCK = "block: {min: [1, 2.8, 0], max: [5, 3.2, 3]}"
FEW = GRAINS | {"particles": "[{random: 10}]", "run": "[{time: 1}]"}
WCA = {"forces": "[{wall: wca, epsilon: 1, sigma: 1}]"}
SMOOTH = {"forces": "[{contact: hertz, young: 1e4}]"}
CHANNEL = {
    "box": "{size: [4, 1], periodic: false}",
    "fluid": "{spacing: 1/16, kinematic_viscosity: 0.05, speed: 0.02}",
    "dynamics": None,
    "output": None,
}


@pytest.mark.parametrize(
    ("keys", "wall", "remedy"),
    [
        (FEW, f"w: {{{BLOCK}, velocity: [0, 1, 0]}}", "`displacement`"),
        (FEW | WCA, "z_min: {velocity: [1, 0, 0]}", "`fixed` type"),
        (FEW | WCA, "z_min: {displacement: [t, 0, 0]}", "`fixed` type"),
        (FEW | WCA, "z_min: {restitution: 0.5}", "no particle bounces"),
        (FEW | SMOOTH, "z_min: {velocity: [1, 0, 0]}", "`friction`"),
        (FEW, "z_min: {absorb: true, velocity: [1, 0, 0]}", "absorbs"),
        (CHANNEL, "w: {block: {min: [-1, -1], max: [0.5, 2]}, velocity: [0.01, 0]}", "`inflow`"),
        (CHANNEL, "w: {sphere: {center: [2, 0.5], radius: 0.3}, velocity: [0.01, 0]}", "pass through"),
    ],
)
def test_a_key_that_cannot_do_what_it_says_is_refused(carom, keys, wall, remedy):
    meshing.write_text(carom.folder / "cube.stl", meshing.cube())
    assert remedy in carom.refusal(**keys, walls=f"{{{wall}}}")


@pytest.mark.parametrize(
    ("keys", "wall"),
    [
        (FEW, "belt: {block: {min: [1, 1, 2], max: [5, 5, 2.5]}, velocity: [1, 0, 0]}"),
        (FEW, "drum: {mesh: {file: drum.stl, translate: [3, 3, 5]}, hollow: true, angular_velocity: [0, 0, 1]}"),
        (FEW, "z_min: {angular_velocity: [0, 0, 1]}"),
        (FEW | {"forces": None}, "z_min: {velocity: [1, 0, 0]}"),
        (FEW | {"forces": "[{contact: hertz, young: 1e4, friction: 0}]"}, "z_min: {velocity: [1, 0, 0]}"),
        (CHANNEL, "belt: {block: {min: [-1, -1], max: [5, 0.2]}, velocity: [0.01, 0]}"),
        (CHANNEL, "roller: {sphere: {center: [2, 0.5], radius: 0.3}, angular_velocity: 0.01}"),
        (CHANNEL, "x_min: {pressure: 0}, x_max: {inflow: [0.01, 0]}"),
    ],
)
def test_a_surface_that_slides_along_itself_is_accepted(carom, keys, wall):
    meshing.write_binary(carom.folder / "drum.stl", meshing.revolved([(0, -3), (2.5, -3), (2.5, 3), (0, 3)], 24))
    carom("check", carom.scene(**keys, walls=f"{{{wall}}}"))


def test_check_counts_the_faces_where_they_start(carom):
    scene = carom.scene(**GRAINS | {"particles": "[{random: 18}]"}, walls="{z_min: {displacement: [0, 0, 5]}}")
    assert "density    0.1 particles a volume" in carom("check", scene).stdout
