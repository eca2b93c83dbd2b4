"""Particles in a fluid: what is refused, what `check` says, and what a run writes."""

import re
import subprocess

import pytest
from test_fluid import binary_stl, cube, write

CHANNEL = """carom: 1
box: {size: [40, 24], periodic: false}
walls:
  x_min: {inflow: [0.04, 0], ramp: "min(1, t/100)"}
  x_max: {pressure: 0}
run: [{steps: 150}]
fluid:
  spacing: 1
  kinematic_viscosity: 0.1
  dt: 1
"""

SCENES = {
    "tracer": CHANNEL
    + """  coupling: {method: tracer, diffusivity: 0.01}
types: {A: {diameter: 0.5}}
particles: [{random: 300}]
""",
    "point": CHANNEL
    + """  coupling: {method: point, drag: 0.2}
types: {A: {diameter: 0.5}}
particles: [{random: 300}]
dynamics: {method: verlet, dt: 0.3}
""",
    "resolved": CHANNEL
    + """  coupling: {method: resolved}
types: {A: {diameter: 6, density: 2}}
particles: [{random: 6}]
dynamics: {method: verlet, dt: 0.3}
forces: [{contact: hooke, stiffness: 2, restitution: 0.8, friction: 0.3}]
""",
}


def settings(*pairs):
    return [f"--set={pair}" for pair in pairs]


def check(carom, method, *pairs, status=0):
    return carom("check", write(carom, SCENES[method]), *settings(*pairs), status=status)


def run(carom, method, *pairs, threads=1):
    return carom.run_file(write(carom, SCENES[method]), "--threads", threads, *settings(*pairs))


@pytest.mark.parametrize(
    ("method", "old", "new", "place", "words"),
    [
        ("tracer", "  coupling: {method: tracer, diffusivity: 0.01}\n", "", "7:1", "give it `coupling: {method:"),
        ("tracer", "method: tracer", "method: tracers", "11:22", "did you mean 'tracer'"),
        ("tracer", "diffusivity: 0.01", "diffusivity: -1", "11:43", "cannot be negative"),
        ("tracer", "diffusivity: 0.01", "drag: 1", "11:30", "no use with 'tracer'"),
        ("tracer", "types: {A: {diameter: 0.5}}\nparticles: [{random: 300}]", "", "11:3", "add `particles`"),
        ("tracer", "carom: 1", "carom: 1\nforces: [{gravity: [0, -1]}]", "2:1", "or use `coupling: {method: point"),
        ("tracer", "random: 300", "random: 300, temperature: 1", "13:27", "only go with the flow"),
        ("tracer", "{pressure: 0}", "{pressure: 0}\n  y_min: {restitution: 0.5}", "6:11", "only go with the flow"),
        ("tracer", "random: 300", "random: 300, angular_velocity: 1", "13:27", "only go with the flow"),
        ("tracer", "diffusivity: 0.01", "diffusivity: 1e30", "11:43", "a diffusivity of 2 or less"),
        ("tracer", "{pressure: 0}", "{pressure: 0, absorb: false}", "5:24", "leave through 'x_max'"),
        ("point", ", drag: 0.2", "", "11:13", "lacks 'drag'"),
        ("point", "drag: 0.2", "drag: 0", "11:35", "must be positive"),
        ("point", "drag: 0.2", "drag: 20", "11:35", "too large for the particles' step of 0.25"),
        ("point", "steps: 150", "steps: 1}, {steps: 1, set: {fluid.coupling.drag: 20}", "6:57", "too large"),
        ("point", "steps: 150", "steps: 1, set: {fluid.coupling.method: resolved}", "6:24", "initial state"),
        ("point", "dynamics: {method: verlet, dt: 0.3}", "", "6:7", "add `dynamics: {method: verlet, dt: 1}`"),
        ("point", "method: verlet", "method: symplectic4", "14:20", "by `verlet` alone"),
        ("point", "dt: 0.3", "dt: 1e-9", "14:32", "in the same units"),
        ("point", "dt: 0.3", "dt: 0.3, thermostat: {method: bussi, temperature: 1, tau: 1}", "14:37", "`fluid.kT`"),
        ("point", "dt: 0.3", "dt: 0.3, barostat: {pressure: 1, tau: 1}", "14:37", "box cannot change"),
        ("point", "{pressure: 0}", "{pressure: 0}\n  y_min: {displacement: [0, t]}", "6:11", "stays in place"),
        ("point", "dt: 1\n", "dt: 1\n  kT: 1\n", "11:7", "give a `dt` of 0.02 or less"),
        ("point", "dt: 1\n", "dt: 1\n  kT: 1e-4\n  storage: half\n", "11:3", "would spoil the temperature"),
        ("resolved", "diameter: 6", "diameter: 1.9", "13:12", "1.9 cells across, and under two cannot be resolved"),
        ("resolved", "diameter: 6, density: 2", "diameter: 0", "13:12", "a `diameter` of 6 or more"),
        ("resolved", "density: 2", "density: 0.1", "13:12", "a `density` of 0.2 or more"),
        ("resolved", "random: 6", "random: 0, rate: 0.01, diameter: 1", "13:12", "under two"),
    ],
)
def test_a_fault_in_a_coupled_scene(carom, method, old, new, place, words):
    assert old in SCENES[method]
    message = carom("check", write(carom, SCENES[method].replace(old, new)), status=2).stderr
    assert message.startswith(f"s.yaml:{place}: ")
    assert words in message


def test_the_remedies_for_too_large_a_drag_work(carom):
    message = check(carom, "point", "fluid.coupling.drag=20", status=2).stderr
    dt, drag = re.search(r"give a `dynamics.dt` of (\S+) or less, or a drag of (\S+) or less", message).groups()
    for remedy in [("fluid.coupling.drag=20", f"dynamics.dt={dt}"), (f"fluid.coupling.drag={drag}",)]:
        assert run(carom, "point", *remedy).thermo()["fluid_max_speed"].max() < 0.1


def test_the_remedies_for_too_small_a_sphere_work(carom):
    small = "types.A.diameter=1.5", "forces=null", "particles.0.random=1"
    message = check(carom, "resolved", *small, status=2).stderr
    assert "use a spacing of 0.25 or less, or use `coupling: {method: point, drag: ...}`" in message
    assert check(carom, "resolved", *small, "fluid.spacing=0.25", "fluid.dt=0.1", "dynamics.dt=0.1").stderr == ""
    assert check(carom, "resolved", *small, "fluid.coupling={method: point, drag: 1}").stderr == ""


def test_a_sphere_that_the_default_mass_makes_absurdly_dense_is_refused(carom):
    thin = "fluid.density=1e-9", "types.A={diameter: 6}"
    assert "with the default mass of 1, the spheres are 3.5e+07" in check(carom, "resolved", *thin, status=2).stderr
    check(carom, "resolved", *thin, "types.A.density=0.1")


@pytest.mark.parametrize(("pair", "fate"), [("types.A.density=0.5", "unstable"), ("fluid.kT=1e-5", "too hot")])
def test_a_sphere_in_too_thin_a_fluid_is_refused_with_a_remedy_that_works(carom, pair, fate):
    thin = pair, "fluid.kinematic_viscosity=0.03"
    message = check(carom, "resolved", *thin, status=2).stderr
    assert f"would be {fate}" in message
    check(carom, "resolved", *thin, "fluid.dt=" + re.search(r"a `dt` of (\S+)", message)[1])


def test_a_sphere_must_not_meet_itself(carom):
    ring = "walls=null", "box={size: [8, 24]}", "particles.0.random=1", "forces=null"
    assert "enlarge the box to 9 or more" in check(carom, "resolved", *ring, status=2).stderr


@pytest.mark.parametrize(
    ("method", "pairs", "words"),
    [
        ("resolved", ["types.A.diameter=4"], "only 4 cells across"),
        ("resolved", ["forces=null"], "add a `contact`"),
        ("point", ["dynamics.dt=3"], "cannot take a longer step than the fluid"),
        ("point", ["fluid.kT=1e-4", "fluid.coupling.drag=1"], "temperature may be"),
    ],
)
def test_a_poor_coupling_gets_advice(carom, method, pairs, words):
    assert words in check(carom, method, *pairs).stderr


@pytest.mark.parametrize(
    ("method", "lines"),
    [
        ("tracer", ["tracer coupling: the particles take 1 step of 1 to each of the fluid's"]),
        ("point", ["point coupling: the particles take 4 steps of 0.25 to each of the fluid's", "up to 0.1 of a"]),
        ("resolved", ["resolved coupling: the particles take 4 steps of 0.25", "the particles are 6 cells across"]),
    ],
)
def test_check_gives_both_time_steps_and_the_resolution(carom, method, lines):
    process = check(carom, method)
    assert process.stderr == ""
    for line in ["150 steps of 1, time 150", *lines]:
        assert line in process.stdout


@pytest.mark.parametrize("method", SCENES)
def test_a_coupled_run_reports_both_sides_in_the_steps_of_the_fluid(carom, method):
    results = run(carom, method, "run=[{time: 20}, {time: 20, set: {fluid.dt: 0.5}}]")
    thermo, stages = results.thermo(), results.summary["stages"]
    assert {"particles", "momentum_x", "fluid_momentum_x", "y_min.force_x", "x_max.flow_rate"} < thermo.keys()
    assert [name for name in thermo if "absorbed" in name] == ["x_max.absorbed", "x_max.absorbed.A"]
    assert ("rotational_energy" in thermo) == ("packing" in thermo) == (method == "resolved")
    assert (thermo["step"][-1], thermo["time"][-1]) == (60, 40)
    assert [stage["steps"] for stage in stages] == [20, 40]
    assert min(stages[1]["particle_steps_per_second"], stages[1]["cell_updates_per_second"]) > 0
    assert {"kinetic_energy", "fluid_kinetic_energy"} < stages[1]["averages"].keys()


@pytest.mark.parametrize("method", ["point", "resolved"])
def test_the_columns_of_momentum_add_up_to_a_constant(carom, method):
    thrown = "walls=null", "box.periodic=true", "particles.0.velocity=[0.02, 0]"
    thermo = run(carom, method, *thrown, "run=[{steps: 50}, {steps: 50, set: {fluid.dt: 0.5}}]").thermo()
    assert thermo["momentum_x"][-1] < 0.7 * thermo["momentum_x"][0]
    assert thermo["momentum_x"] + thermo["fluid_momentum_x"] == pytest.approx(thermo["momentum_x"][0], rel=1e-5)


def test_outlets_count_tracers_by_type(carom):
    thermo = run(
        carom,
        "tracer",
        "walls={x_min: {inflow: [0.04, 0]}, y_min: {pressure: 0}, y_max: {pressure: 0}}",
        "types={low: {}, high: {}}",
        "particles=[{positions: [[3, 3], [3, 5], [5, 7]], type: low}, {positions: [[3, 19], [5, 17]], type: high}]",
        "fluid.coupling.diffusivity=0",
        "run=[{steps: 5000, until: particles == 0}]",
    ).thermo()
    counts = [thermo[f"{wall}.absorbed{kind}"][-1] for wall in ["y_min", "y_max"] for kind in ["", ".low", ".high"]]
    assert counts == [3, 3, 0, 2, 0, 2]
    assert (thermo["particles"] + thermo["y_min.absorbed"] + thermo["y_max.absorbed"] == 5).all()
    assert thermo["step"][-1] < 5000


def test_an_inflow_that_its_ramp_reverses_is_an_outlet(carom):
    assert run(carom, "tracer", "walls.x_min.ramp=-0.5").thermo()["x_min.absorbed"][-1] > 10


def test_thermal_noise_at_an_open_face_is_not_taken_for_compression(carom):
    assert "warning" not in run(carom, "tracer", "walls.x_min.ramp=0", "fluid.kT=1e-4").stderr


@pytest.mark.parametrize("method", SCENES)
def test_neither_threads_nor_outputs_change_a_run(carom, method):
    scalar = "fluid.scalars={T: {diffusivity: 0.2, initial: y/24, buoyancy: [0, 1e-4]}}"
    extras = "fluid.kT=1e-5", scalar, "walls.x_min.scalars={T: 0}"
    outputs = """output=[{thermo: thermo.csv, every: 1}, {trajectory: a.gsd, every: 7}, {fields: a.pvd, every: 31},
        {probe: a.csv, points: [[9, 9]], every: 3}, {profile: b.csv, axis: y, every: 5},
        {checkpoint: "a{}.h5", every: 77}]"""
    runs = [run(carom, method, *extras, outputs), run(carom, method, *extras), run(carom, method, *extras, threads=2)]
    runs.append(carom.run_file(runs[0].folder / "scene.yaml"))
    assert len({results.summary["state_hash"] for results in runs}) == 1


@pytest.mark.parametrize("method", SCENES)
def test_particles_near_a_mesh_move_as_near_the_shape_that_it_copies(carom, method):
    (carom.folder / "body.stl").write_bytes(binary_stl(cube([8, 4, 4], [14, 12, 12])))
    scene = "box={size: [16, 16, 16]}", "fluid.acceleration=[2e-4, 0, 0]", "particles=[{positions: [[4, 7, 7]]}]"
    mesh, block = (
        run(carom, method, *scene, f"walls={{body: {{{shape}}}}}", "output=[{trajectory: out.xyz}]").frames()[-1]
        for shape in ["mesh: {file: body.stl}", "block: {min: [8, 4, 4], max: [14, 12, 12]}"]
    )
    assert mesh.positions == pytest.approx(block.positions, abs=0.01)


def test_light_spheres_that_nearly_touch_come_to_rest(carom):
    spheres = "particles=[{positions: [[6, 6], [12.05, 6], [9.03, 11.24]], speed: 0.001}]"
    results = run(carom, "resolved", "walls=null", "box={size: [20, 20]}", "types.A.density=0.2", spheres)
    assert results.thermo()["fluid_max_speed"].max() < 0.001


def test_a_clump_of_points_is_stable_or_is_told_the_remedy(carom):
    clump = "particles=[{random: 2000, diameter: 0, region: {sphere: {center: [8, 8], radius: 4}}}]"
    arguments = settings("walls=null", "box.periodic=true", "fluid.velocity=[0.01, 0]", "dynamics.dt=0.5", clump)
    command = [carom.program, "run", write(carom, SCENES["point"]), "--device", carom.device, *arguments]
    process = subprocess.run(command, cwd=carom.folder, capture_output=True, text=True)
    assert process.returncode == 0 or "`dynamics.dt`" in process.stderr


@pytest.mark.parametrize("drag", [0.5, 1.5])
def test_the_written_slip_of_a_driven_point_is_its_drift(carom, drag):
    """The fluid is too heavy to yield."""
    coupling = f"{{method: point, drag: {drag}}}"
    first, last = carom.run(
        box="{size: [8, 8, 8]}",
        particles="[{positions: [[4, 4, 4]]}]",
        forces="[{gravity: [0, 0, 0.01]}]",
        dynamics="{method: verlet, dt: 1}",
        fluid=f"{{spacing: 1, density: 1e5, kinematic_viscosity: 0.1, dt: 1, coupling: {coupling}}}",
        run="[{steps: 100}]",
        output="[{trajectory: out.xyz, every: 50}]",
    ).frames()[1:]
    assert (last.positions[0, 2] - first.positions[0, 2]) / 50 == pytest.approx(0.01 / drag, rel=1e-3)
    assert last.arrays["velo"][0, 2] == pytest.approx(0.01 / drag, rel=1e-3)


@pytest.mark.parametrize("substeps", [1, 3])
def test_the_written_velocity_is_the_drift_where_the_fluid_yields(carom, substeps):
    frames = carom.run(
        box="{size: [16, 16, 16]}",
        particles="[{positions: [[8, 8, 8]]}]",
        forces="[{force: [0.001, 0, 0]}]",
        dynamics=f"{{method: verlet, dt: 1/{substeps}}}",
        fluid="{spacing: 1, kinematic_viscosity: 0.125, speed: 0.05, acceleration: [-0.001/4096, 0, 0], "
        "coupling: {method: point, drag: 0.95}}",
        run="[{time: 520}]",
        output="[{trajectory: out.xyz, every: 20}]",
    ).frames()
    drift = (frames[-1].positions[0, 0] - frames[-3].positions[0, 0]) / 40
    assert frames[-2].arrays["velo"][0, 0] == pytest.approx(drift, rel=0.01)
