# A slab of Lennard-Jones liquid meets its vapour. profile.csv has the two densities, and the surface tension is
# (pressure_zz - (pressure_xx + pressure_yy) / 2) times half the box's length.
carom: 1
parameters: {T: 0.8, cells: 7, side: cells*(4/0.75)^(1/3)}

box: {size: [side, side, 4*side]}

particles:
  - lattice: fcc
    density: 0.75
    temperature: T
    region: {block: {min: [0, 0, 1.3*side], max: [side, side, 2.7*side]}}

forces:
  - {pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5, shift: energy}

# This thermostat keeps the momentum, and so the slab stays where it is.
dynamics: {method: verlet, dt: 0.005, thermostat: {method: bussi, temperature: T, tau: 1}}

run:
  - {name: settle, time: 100}
  - {name: measure, time: 200}

output:
  - {thermo: thermo.csv, interval: 0.25}
  - {profile: profile.csv, axis: z, bins: 96, interval: 0.25, stage: measure}

view: {color: energy, colormap: viridis, camera: {up: x, azimuth: -75, elevation: 12}}
