# The standard benchmark of molecular dynamics: a Lennard-Jones crystal, started hot, melts at constant energy.
# It has 4 * cells^3 particles: try --set cells=64 on a GPU for a million.
carom: 1
parameters: {cells: 20, T: 1.44}

particles:
  - {lattice: fcc, cells: [cells, cells, cells], density: 0.8442, temperature: T}

forces:
  - {pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5}

dynamics: {method: verlet, dt: 0.005}

run:
  - {name: melt, steps: 500}      # half of the kinetic energy goes into disorder
  - {name: liquid, steps: 500}    # summary.json holds this stage's averages

output:
  - {thermo: thermo.csv, every: 100}
