# A supercooled liquid at constant pressure waits, and then freezes: q6_global rises, and the volume falls. Colour the
# frames by `order` to watch the nucleus grow.
carom: 1
parameters: {T: 0.7, cells: 8}

particles:
  - {lattice: fcc, cells: [cells, cells, cells], density: 0.85, temperature: 4}

forces:
  - {pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5, shift: energy}

dynamics:
  method: verlet
  dt: 0.005
  thermostat: {method: bussi, temperature: 2, tau: 0.5}
  barostat: {pressure: 5.68, tau: 5}

run:
  - {name: melt, time: 10}
  - {name: wait, time: 300, set: {dynamics.thermostat.temperature: T}}

output:
  - {order: order.csv, l: 6, interval: 2}
  - {trajectory: frames.xyz, with: [order], interval: 20}

view: {color: order, colormap: viridis}
