# Colloids with three sticky patches around their equators, as rigid bodies. At this temperature they join into an open
# network (Bianchi et al., Phys. Rev. Lett. 97, 168301). Each bond lowers the potential energy by about `stick`.
carom: 1
parameters: {count: 600, stick: 11, side: (count/0.12)^(1/3)}

box: {size: [side, side, side]}

types:
  core: {mass: 0.4}
  patch: {mass: 0.2, diameter: 0.35}

particles:
  - molecules: count
    template:
      types: [core, patch, patch, patch]
      positions: [[0, 0, 0], [0.53, 0, 0], [-0.265, 0.459, 0], [-0.265, -0.459, 0]]
    rigid: true
    temperature: 1

forces:
  - {pair: wca, epsilon: 0, sigma: 1}
  - {pair: wca, between: [core, core], epsilon: 1, sigma: 1}
  - {pair: formula, between: [patch, patch], energy: "-stick*cos(pi*r/0.6)^2", cutoff: 0.3}

dynamics:
  method: verlet
  dt: 0.003
  thermostat: {method: langevin, temperature: 1, tau: 2}

run: [{time: 150}]

output:
  - {thermo: thermo.csv, every: 500}
  - {trajectory: network.gsd, every: 5000}
