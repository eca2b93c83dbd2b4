# Symmetric block copolymers order into layers, by dissipative particle dynamics (Groot and Madden, J. Chem. Phys. 108, 8713).
carom: 1
parameters: {side: 12, repulsion: 40}

box: {size: [side, side, side]}
types: {A: {}, B: {}}

particles:
  - {chains: round(3*side^3/10), sequence: [[A, 5], [B, 5]], bond_length: 0.8, temperature: 1}

forces:
  - {pair: dpd, a: 25, gamma: 4.5, temperature: 1, cutoff: 1}
  - {pair: dpd, between: [A, B], a: repulsion, gamma: 4.5, temperature: 1, cutoff: 1}
  - {bond: harmonic, k: 4, r0: 0}

dynamics: {method: verlet, dt: 0.04}

run:
  - {name: order, time: 2000}

output:
  - {rdf: rdf.csv, between: [A, B], r_max: side/2, interval: 20}
  - {trajectory: lamellae.gsd, interval: 100}

view: {bonds: false}
