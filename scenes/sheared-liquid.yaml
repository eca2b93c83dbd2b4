# A liquid in Lees-Edwards flow. Its viscosity is -pressure_xy over the rate: 1.94 at this one, and 2.23 at 0.16.
carom: 1
parameters: {rate: 0.64, cells: 10}

particles:
  - {lattice: fcc, cells: [cells, cells, cells], density: 0.8442, temperature: 3}

forces:
  - {pair: wca, epsilon: 1, sigma: 1}

dynamics:
  method: verlet
  dt: 0.005
  shear_rate: rate
  thermostat: {method: nose_hoover, temperature: 0.722, tau: 0.1}

run:
  - {name: start, time: 20}
  - {name: measure, time: 60}

output:
  - {thermo: thermo.csv, every: 20}

view: {color: velocity_x, camera: {azimuth: 0, elevation: 70}}
