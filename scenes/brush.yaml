# A polymer brush: bead-spring chains grafted to a wall, in good solvent (Murat and Grest, Macromolecules 22, 4054). The
# chains stretch away from each other, and the density falls off as a parabola.
carom: 1
parameters: {chains: 90, beads: 40, side: (chains/0.1)^0.5}

box: {size: [side, side, 0.8*beads], periodic: [true, true, false]}

types:
  anchor: {fixed: true}
  bead: {}

particles:
  - {chains: chains, sequence: [[anchor, 1], [bead, beads]], graft: z_min, bond_length: 0.97, temperature: 1}

forces:
  - {pair: wca, epsilon: 1, sigma: 1}
  - {bond: fene, k: 30, r_max: 1.5}

dynamics:
  method: verlet
  dt: 0.004
  max_force: 20*exp(t_stage/2)
  thermostat: {method: langevin, temperature: 1, tau: 0.1}

run:
  - {name: part, time: 10}
  - {name: swell, time: 150, set: {dynamics.max_force: null, dynamics.dt: 0.01, dynamics.thermostat.tau: 5}}
  - {name: measure, time: 150}

output:
  - {thermo: thermo.csv, every: 500}
  - {profile: density.csv, axis: z, bins: 64, every: 100, stage: measure}

view: {color: molecule}
