# Charged bead-spring chains and their counterions (Stevens and Kremer, J. Chem. Phys. 103, 1669). The strength of the
# Coulomb force is the Bjerrum length times the temperature. The charges stretch the chains; above a Bjerrum length of
# about one bond the counterions condense on them, and with --set bjerrum=12 the chains collapse.
carom: 1
parameters: {chains: 16, beads: 64, bjerrum: 2, side: (chains*beads/0.005)^(1/3)}

box: {size: [side, side, side]}

types:
  monomer: {charge: -1}
  counterion: {charge: 1}

particles:
  - {chains: chains, length: beads, type: monomer, bond_length: 0.97, temperature: 1}
  - {random: chains*beads, type: counterion, temperature: 1}

forces:
  - {pair: wca, epsilon: 1, sigma: 1}
  - {pair: coulomb, strength: bjerrum, accuracy: 1e-2}
  - {bond: fene, k: 30, r_max: 1.5}

dynamics:
  method: verlet
  dt: 0.004
  max_force: 20*exp(t_stage/2)
  thermostat: {method: langevin, temperature: 1, tau: 0.1}

run:
  - {name: part, time: 10}
  - {name: solution, time: 200, set: {dynamics.max_force: null, dynamics.dt: 0.01, dynamics.thermostat.tau: 2}}

output:
  - {thermo: thermo.csv, every: 200}
  - {rdf: condensation.csv, between: [monomer, counterion], every: 200, r_max: 10, stage: solution}
  - {trajectory: chains.gsd, every: 2000}
