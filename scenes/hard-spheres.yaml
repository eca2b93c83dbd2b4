# The pressure of a hard-sphere fluid. At a packing of 0.45, pressure * volume / particles is 9.404.
carom: 1
parameters: {cells: 10, phi: 0.45}

particles:
  - {lattice: fcc, cells: [cells, cells, cells], packing: phi, temperature: 1}

dynamics: {method: events}

run:
  - {name: melt, time: 20}
  - {name: measure, time: 50}
