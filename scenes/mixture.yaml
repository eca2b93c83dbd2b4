# Two liquids, mixed while hot, separate when they cool: like attracts like more than unlike.
# The potential energy falls as the domains grow. Colour mixture.xyz by type to see them.
carom: 1
parameters:
  T: 1.0
  unlike: 0.4    # the attraction between A and B; with 1 they stay mixed

types: {A: {}, B: {}}

particles:
  - {lattice: fcc, cells: [12, 12, 12], density: 0.75, type: {A: 0.5, B: 0.5}, temperature: 5}

forces:
  - {pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5, shift: energy}
  # Nothing is mixed by rule: this entry replaces the one above for one pair of types.
  - {pair: lj, between: [A, B], epsilon: unlike, sigma: 1, cutoff: 2.5, shift: energy}

dynamics: {method: verlet, dt: 0.004}

run:
  - {name: mix, time: 4}
  - name: quench
    time: 60
    # Bussi's thermostat conserves momentum, so the domains can grow by flow as well as by diffusion.
    set: {dynamics.thermostat: {method: bussi, temperature: T, tau: 0.5}}

output:
  - {thermo: thermo.csv, interval: 0.5}
  - {trajectory: mixture.xyz, interval: 4}
