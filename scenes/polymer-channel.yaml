# Flexible chains in a fluctuating fluid flow down a slit. The shear stretches and tumbles them, and they keep away from
# the walls: see across.csv. The units are those of the beads.
carom: 1
parameters: {chains: 8, beads: 40, push: 0.1, duration: 400}

box: {size: [64, 32, 16], periodic: [true, true, false]}

particles:
  - chains: chains
    length: beads
    bond_length: 0.97
    temperature: 1
    region: {block: {min: [0, 0, 1], max: [64, 32, 15]}}

forces:
  - {pair: wca, epsilon: 1, sigma: 1}
  - {bond: fene, k: 30, r_max: 1.5}
  - {wall: wca, epsilon: 1, sigma: 1}

dynamics: {method: verlet, dt: 0.005, max_force: 20*exp(t_stage/2)}

fluid:
  spacing: 1
  density: 0.85
  kinematic_viscosity: 3
  dt: 0.025
  kT: 1
  acceleration: [push, 0, 0]
  coupling: {method: point, drag: 20}

run:
  - {name: part, time: 10}
  - {name: flow, time: duration, set: {dynamics.max_force: null}}

output:
  - {thermo: thermo.csv, interval: 2}
  - {profile: across.csv, axis: z, bins: 32, interval: 0.5, stage: flow}
  - {trajectory: chains.gsd, interval: 4}

view: {color: molecule, slice: false, streamlines: false, vortices: false}
