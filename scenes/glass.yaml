# A glass former (Kob and Andersen, Phys. Rev. E 51, 4626) is cooled. The plateau in msd.csv is the cage of neighbours.
# The last stage finds the nearest minimum of the energy, the inherent structure.
carom: 1
parameters: {cells: 10, T: 0.47}

types: {A: {}, B: {diameter: 0.88}}

particles:
  - {lattice: sc, cells: [cells, cells, cells], density: 1.2, type: {A: 0.8, B: 0.2}, temperature: 2}

forces:
  - {pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5, shift: energy}
  - {pair: lj, between: [A, B], epsilon: 1.5, sigma: 0.8, cutoff: 2, shift: energy}
  - {pair: lj, between: [B, B], epsilon: 0.5, sigma: 0.88, cutoff: 2.2, shift: energy}

dynamics: {method: verlet, dt: 0.005, thermostat: {method: bussi, temperature: 2, tau: 1}}

run:
  - {name: mix, time: 20}
  - {name: cool, time: 200, set: {dynamics.thermostat.temperature: "max(T, 2 - t_stage/50)"}}
  - {name: measure, time: 300, set: {dynamics.thermostat.temperature: T}}
  - {name: quench, steps: 20000, set: {dynamics: {method: minimize, tolerance: 1e-3}}}

output:
  - {msd: msd.csv, type: A, every: 4, stage: measure}
  - {rdf: rdf-AB.csv, between: [A, B], r_max: 4, interval: 2, stage: measure}
