"""Runs of every engine that are killed at random moments, and resumed."""

import json
import os
import random
import signal
import subprocess
import time

FRAMES = """
  - {{trajectory: out.gsd, {0}}}
  - {{trajectory: out.xyz, {0}}}
  - {{trajectory: out.lammpstrj, {0}}}
  - {{trajectory: "out{{}}.data", {0}}}"""

# A run has about `legs` outputs, at each of which it can checkpoint.
SCENES = {
    "stepping": """
parameters: {legs: 60, cells: 5}
types: {A: {}, B: {mass: 2}}
particles: [{lattice: fcc, cells: [cells, cells, cells], density: 0.8442, temperature: 1.44, type: {A: 3, B: 1}}]
forces: [{pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5}]
dynamics: {method: verlet, dt: 0.005}
run:
  - {steps: 2*legs}
  - {steps: 2*legs, set: {dynamics.thermostat: {method: langevin, temperature: 1 + t_stage, tau: 1}}}
  - {steps: 3*legs, set: {dynamics.thermostat: {method: nose_hoover, temperature: 2, tau: 0.1}}}
output:
  - {thermo: thermo.csv, every: 7}"""
    + FRAMES.format("every: 50"),
    "ions": """
parameters: {legs: 60, cells: 5}
box: {size: [2*cells, 2*cells, 2*cells + 1]}
types: {A: {charge: 0.5}, B: {charge: -1}, C: {charge: 1}}
particles:
  - molecules: round(cells^3/2)
    template: {types: [A, B, A], positions: [[0, 0, 0], [0.7, 0, 0], [0.9, 0.6, 0]]}
    rigid: true
    temperature: 1
  - molecules: 2*cells
    template:
      types: [B, C, B, C]
      positions: [[0, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 1]]
      bonds: [[0, 1], [1, 2], [2, 3]]
    temperature: 1
forces:
  - {pair: wca, epsilon: 1, sigma: 1, exclude: [bonds], scale_14: 0.5}
  - {pair: coulomb, strength: 2, exclude: [bonds, angles], scale_14: 0.8}
  - {bond: harmonic, k: 200, r0: 1}
  - {angle: harmonic, k: 20, theta0: 100}
  - {dihedral: periodic, k: 1, n: 3}
dynamics: {method: minimize}
run:
  - {steps: legs}
  - steps: 2*legs
    set: {dynamics: {method: verlet, dt: 0.004, thermostat: {method: langevin, temperature: 1, tau: 0.5}}}
  - steps: 4*legs
    temperature: 1.2
    set: {dynamics.thermostat.method: bussi, dynamics.barostat: {pressure: 0.5, tau: 0.5}}
output:
  - {thermo: thermo.csv, every: 7}"""
    + FRAMES.format("every: 50"),
    "sheared": """
parameters: {legs: 60, cells: 5}
box: {size: [2.4*cells, 2.4*cells, 2*cells], tilt: [0.4, 0, 0]}
types: {A: {}, B: {}}
particles:
  - {molecules: 2*cells^2, template: {types: [A, A], positions: [[0, 0, 0], [0.7, 0, 0]]}, rigid: true, temperature: 1}
  - {random: 3*cells^3, type: B, temperature: 1}
forces: [{pair: wca, epsilon: 1, sigma: 1}]
dynamics: {method: verlet, dt: 0.004, shear_rate: 2*cos(t), thermostat: {method: langevin, temperature: 1, tau: 0.5}}
run:
  - {steps: 4*legs}
  - {steps: 3*legs, set: {dynamics: {method: brownian, dt: 1e-4, temperature: 1, drag: 1, shear_rate: -30}}}
output:
  - {thermo: thermo.csv, every: 7}"""
    + FRAMES.format("every: 50"),
    "powder": """
parameters: {legs: 60, cells: 5}
box: {size: [2*cells, 2*cells, 2*cells], periodic: false}
types: {A: {density: 2}}
walls:
  z_max: {servo: {force: [0, 0, -30], max_speed: 1}}
  blade: {block: {min: [2, cells - 0.3, 1], max: [2*cells - 2, cells + 0.3, 3]}, angular_velocity: [0, 0, 1 + sin(t)]}
particles:
  - {molecules: cells^2, template: {positions: [[0, 0, 0], [0.6, 0, 0]]}, rigid: true}
  - {random: 2*cells^3, diameter: {lognormal: {median: 0.9, sigma: 0.1}}, speed: 1}
forces:
  - {contact: hertz, young: 1e4, restitution: 0.5, friction: 0.5, twisting_friction: 0.1,
     cohesion: {method: jkr, surface_energy: 0.5}}
dynamics: {method: verlet, dt: 0.001}
run: [{steps: 4*legs}, {steps: 3*legs, set: {walls.z_max.servo: null, walls.blade.angular_velocity: [0, 0, -1]}}]
output:
  - {thermo: thermo.csv, every: 7}"""
    + FRAMES.format("every: 50"),
    "growing": """
parameters: {legs: 60, cells: 5}
box: {size: [3*cells, 3*cells]}
particles: [{random: 5*cells^2, diameter: {uniform: [0.8, 1]}}]
forces:
  - {contact: hooke, stiffness: 1e3, restitution: 0.5, friction: 0.5}
  - {active: {force: 3, rotational_diffusivity: 1}}
dynamics: {method: verlet, dt: 0.002, growth: 24/legs, shear_rate: 1}
run: [{steps: 7*legs}]
output:
  - {thermo: thermo.csv, every: 7}"""
    + FRAMES.format("every: 50"),
    "plasma": """
parameters: {legs: 60, cells: 5}
box: {size: [2*cells, 2*cells, 2*cells], periodic: [true, true, false]}
particles: [{random: cells^3, charge: 1, temperature: 1}]
forces:
  - {pair: coulomb, strength: 1}
  - {electric: [0, 0, "sin(t + x)"]}
  - {magnetic: [0, "cos(z)", 1]}
  - coil: {loop: {center: [cells, cells, -1], axis: [0, 0, 1], radius: 4}, current: 1 + t, permeability: 3}
dynamics: {method: verlet, dt: 0.01}
run: [{steps: 7*legs}]
output:
  - {probe: field.csv, points: [[1, 2, 3]], every: 20}
  - {thermo: thermo.csv, every: 7}"""
    + FRAMES.format("every: 50"),
    "events": """
parameters: {legs: 60, cells: 5}
box: {periodic: [true, true, false]}
particles: [{lattice: fcc, cells: [cells, cells, cells], packing: 0.2, temperature: 1}]
dynamics: {method: events}
run: [{time: legs/20}, {time: legs/20, set: {dynamics.restitution: 0.95}}]
output:
  - {thermo: thermo.csv, interval: 0.1}"""
    + FRAMES.format("interval: 0.7"),
    "absorbing": """
parameters: {legs: 60, cells: 5}
box: {size: [10*cells, 10*cells], periodic: [false, true]}
walls: {x_max: {absorb: true}}
particles: [{random: 16*cells^2, diameter: 0.5, temperature: 1}]
dynamics: {method: events}
run: [{time: legs/10}]
output:
  - {thermo: thermo.csv, interval: 0.1}"""
    + FRAMES.format("interval: 0.7"),
    "billiard": """
parameters: {legs: 60, cells: 5}
box: {size: [1, 1]}
walls: {disk: {sphere: {center: [0.5, 0.5], radius: 0.3}}}
particles: [{random: 20*cells^2, diameter: 0, speed: 1}]
dynamics: {method: events}
run: [{time: legs/10}]
output:
  - {thermo: thermo.csv, interval: 0.1}"""
    + FRAMES.format("interval: 0.7"),
    "both": """
parameters: {legs: 60, cells: 5}
particles: [{lattice: fcc, cells: [cells, cells, cells], packing: 0.3, temperature: 1}]
forces: [{pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5}]
dynamics: {method: events}
run: [{time: legs/40}, {time: legs/40, set: {dynamics: {method: verlet, dt: 0.005}}}]
output:
  - {thermo: thermo.csv, interval: 0.05}"""
    + FRAMES.format("interval: 0.35"),
    "grains": """
parameters: {legs: 60, cells: 5}
box: {size: [2*cells, cells, 6], periodic: [false, true, false]}
walls:
  z_min: {displacement: [0, 0, 0.1*sin(8*t)], velocity: [2, 0, 0]}
  roller: {cylinder: {center: [cells, 0, 1.5], axis: [0, 1, 0], radius: 0.7}, angular_velocity: [0, 3, 0]}
  x_max: {absorb: true}
particles:
  - {random: 2*cells^2, rate: cells^2, diameter: {uniform: [0.8, 1.1]}, speed: 1, velocity: [2, 0, -1]}
forces:
  - {gravity: [3, 0, -5]}
  - {contact: hertz, young: 2e3, restitution: 0.5, friction: 0.5, rolling_friction: 0.1}
dynamics: {method: verlet, dt: 0.002}
run:
  - {steps: 8*legs}
  - {steps: 6*legs, set: {particles.0.rate: 2*cells^2, walls.roller.displacement: [0, 0, t_stage/9]}}
output:
  - {thermo: thermo.csv, every: 14}
  - {profile: profile.csv, axis: z, bins: 6, every: 22}"""
    + FRAMES.format("every: 100"),
    "polymers": """
parameters: {legs: 60, cells: 5}
box: {size: [1.6*cells, 1.6*cells, 1.6*cells]}
types: {A: {}, B: {mass: 2}}
particles: [{chains: cells^3/5, sequence: [[A, 5], [B, 5]], bond_length: 0.97, temperature: 1}]
forces: [{pair: wca, epsilon: 1, sigma: 1}, {bond: fene, k: 30, r_max: 1.5}, {angle: cosine, k: 1}]
dynamics: {method: verlet, dt: 0.004, max_force: 100, thermostat: {method: langevin, temperature: 1, tau: 0.1}}
run:
  - {steps: 3*legs}
  - {steps: 4*legs, set: {dynamics.barostat: {pressure: 1, tau: 1, axes: [xy, z]}}}
output:
  - {thermo: thermo.csv, every: 7}
  - {rdf: rdf.csv, r_max: 2.5, bins: 20, between: [A, B], every: 11}
  - {msd: msd.csv, every: 5, remove_drift: true}
  - {histogram: speeds.csv, of: speed, range: [0, 5], every: 13, stage: stage2}"""
    + FRAMES.format("every: 50"),
    "quench": """
parameters: {legs: 60, cells: 5}
box: {size: [1.6*cells, 1.6*cells, 1.6*cells]}
particles: [{random: 2*cells^3}]
forces: [{pair: formula, energy: 4*(r^-12 - r^-6), cutoff: 2, shift: force}]
dynamics: {method: minimize}
run: [{steps: 4*legs}, {steps: 3*legs, temperature: 0.5, set: {dynamics: {method: symplectic4, dt: 0.005}}}]
output:
  - {thermo: thermo.csv, every: 7}"""
    + FRAMES.format("every: 50"),
    "noisy": """
parameters: {legs: 60, cells: 5}
particles: [{lattice: fcc, cells: [cells, cells, cells], density: 3, temperature: 1}]
forces: [{pair: dpd, a: 25, gamma: 4.5, temperature: 1, cutoff: 1}]
dynamics: {method: verlet, dt: 0.02}
run:
  - {steps: 3*legs}
  - {steps: 4*legs, set: {forces.0.gamma: 0, dynamics: {method: brownian, dt: 0.001, temperature: 1, drag: 1}}}
output:
  - {thermo: thermo.csv, every: 7}"""
    + FRAMES.format("every: 50"),
    "fluid": """
parameters: {legs: 60, cells: 5}
box: {size: [12*cells, 6*cells], periodic: [false, false]}
walls:
  x_min: {inflow: [0.05, 0]}
  x_max: {pressure: 0}
  post: {sphere: {center: [4*cells, 3.1*cells], radius: cells}}
fluid: {spacing: 1, kinematic_viscosity: 0.02, dt: 1}
run: [{steps: 3*legs}, {steps: 4*legs, set: {fluid.kinematic_viscosity: 0.03}}]
output:
  - {thermo: thermo.csv, every: 7}
  - {probe: probe.csv, points: [[40, 10]], every: 11}
  - {fields: flow.pvd, every: 50}""",
    "tracers": """
parameters: {legs: 60, cells: 5}
box: {size: [6*cells, 4*cells], periodic: false}
types: {A: {diameter: 0}, B: {diameter: 1}}
walls:
  x_min: {inflow: [0.06, 0], ramp: "min(1, t/50)"}
  x_max: {pressure: 0}
  post: {sphere: {center: [3*cells, 2.1*cells], radius: 0.8*cells}}
particles: [{random: 4*cells^2, rate: 0.3, type: {A: 3, B: 1}}]
fluid: {spacing: 1, kinematic_viscosity: 0.1, dt: 1, coupling: {method: tracer, diffusivity: 0.02}}
run: [{steps: 3*legs}, {steps: 4*legs, set: {particles.0.rate: 0.1, fluid.coupling.diffusivity: 0.05}}]
output:
  - {thermo: thermo.csv, every: 7}
  - {histogram: across.csv, of: y, range: [0, 4*cells], every: 11}"""
    + FRAMES.format("every: 50"),
    "points": """
parameters: {legs: 60, cells: 5}
box: {size: [2*cells, 8, 8], periodic: [true, true, false]}
particles:
  - {chains: 2, length: 3*cells, bond_length: 0.97, region: {block: {min: [0, 0, 1], max: [2*cells, 8, 7]}}}
forces: [{pair: wca, epsilon: 1, sigma: 1}, {bond: fene, k: 30, r_max: 1.5}, {wall: wca, epsilon: 1, sigma: 1}]
dynamics: {method: verlet, dt: 0.005, max_force: 100}
fluid:
  {spacing: 1, kinematic_viscosity: 3, dt: 0.02, kT: 1, acceleration: [0.2, 0, 0], coupling: {method: point, drag: 20}}
run: [{steps: 3*legs}, {steps: 4*legs, temperature: 1, set: {fluid.kT: 0.8, fluid.coupling.drag: 10, fluid.dt: 0.015}}]
output:
  - {thermo: thermo.csv, every: 7}
  - {msd: msd.csv, every: 5, stage: stage2}"""
    + FRAMES.format("every: 50"),
    "spheres": """
parameters: {legs: 60, cells: 5}
box: {size: [6*cells, 6*cells], periodic: [true, false]}
types: {A: {density: 4}}
walls: {y_min: {velocity: [0.03, 0]}}
particles: [{random: 0.4*cells^2, diameter: {uniform: [6, 7]}, speed: 0.02}]
forces: [{gravity: [0, -2e-3]}, {contact: hooke, stiffness: 5, restitution: 0.7, friction: 0.4}]
dynamics: {method: verlet, dt: 0.25}
fluid: {spacing: 1, kinematic_viscosity: 0.05, dt: 1, coupling: {method: resolved}}
run: [{steps: 3*legs}, {steps: 4*legs, set: {dynamics.dt: 0.2, forces.0.gravity: [1e-3*sin(t_stage/50), -2e-3]}}]
output:
  - {thermo: thermo.csv, every: 7}
  - {fields: flow.pvd, every: 50}"""
    + FRAMES.format("every: 50"),
    "scalars": """
parameters: {legs: 60, cells: 5}
box: {size: [4*cells, 2*cells], periodic: false}
walls: {x_min: {scalars: {T: 301, salt: y/cells}}, x_max: {scalars: {T: 300}}}
fluid:
  spacing: 1
  kinematic_viscosity: 0.1
  dt: 1
  scalars:
    T: {diffusivity: 0.6, initial: 300, buoyancy: [0, 2e-3], reference: 300.5}
    salt: {diffusivity: 0.2, initial: x < cells, buoyancy: [0, -2e-4]}
run: [{steps: 100*legs, until: {steady: 0.1}}, {steps: 4*legs, set: {walls.x_min.scalars.T: 302}}]
output:
  - {thermo: thermo.csv, every: 7}
  - {probe: probe.csv, points: [[7, 3]], every: 11}
  - {fields: flow.pvd, every: 50}""",
}


def outcome(folder):
    """All that must not depend on how a run was interrupted."""
    summary = json.loads((folder / "summary.json").read_text())
    stages = [{key: value for key, value in stage.items() if "second" not in key} for stage in summary["stages"]]
    outputs = [path for path in folder.iterdir() if path.suffix not in (".h5", ".json", ".yaml", "")]
    return {path.name: path.read_bytes() for path in outputs} | {"summary": summary | {"stages": stages}}


def checkpoint_time(folder):
    try:
        return (folder / "checkpoint.h5").stat().st_mtime_ns
    except FileNotFoundError:
        return None


def run_with_kills(command, folder, kills, seed):
    """Returns how many of the kills came before the run's end. It checkpoints so often that most come during one."""
    chance, landed = random.Random(seed), 0
    command = [*command, "-o", folder, "--resume", "--quiet"]
    environment = os.environ | {"CAROM_CHECKPOINT_SECONDS": "0"}
    for _ in range(kills):
        seen, began = checkpoint_time(folder), time.monotonic()
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
            while process.poll() is None and checkpoint_time(folder) in (seen, None):
                time.sleep(0.0005)
            time.sleep(chance.uniform(0, min(0.03, time.monotonic() - began)))
            process.kill()
            messages = process.communicate()[1]
        assert process.returncode in (0, -signal.SIGKILL), messages
        assert "going on from this" not in messages, "a kill damaged a checkpoint"
        landed += process.returncode != 0
    subprocess.run(command, check=True)
    return landed
