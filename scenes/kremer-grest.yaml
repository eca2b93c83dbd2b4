# A melt of bead-spring polymers (Kremer and Grest, J. Chem. Phys. 92, 5057), prepared from random walks.
# The walks overlap, so the forces are first capped, and the cap is slowly raised. Chains much longer than these take
# far more time than this to forget their start. Try --set chains=10000 --set beads=100 on a GPU for a million.
carom: 1
parameters: {chains: 80, beads: 50, side: (chains*beads/0.8442)^(1/3)}

box: {size: [side, side, side]}

particles:
  - {chains: chains, length: beads, bond_length: 0.97, temperature: 1}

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
  - {name: relax, time: 5, set: {dynamics.max_force: null, dynamics.thermostat.tau: 0.5}}
  - {name: melt, steps: 10000, set: {dynamics.dt: 0.012, dynamics.thermostat.tau: 10}}

output:
  - {thermo: thermo.csv, every: 100}
  - {msd: msd.csv, every: 10, stage: melt, remove_drift: true}    # beads in a chain move as about t^(1/2)
  - {rdf: rdf.csv, every: 500, r_max: 4, stage: melt}
  - {trajectory: melt.data}

view: {color: molecule}
