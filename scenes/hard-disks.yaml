# A crystal of hard disks melts as the disks slowly shrink, from a packing of 0.76 to 0.65.
# Plot pressure * diameter^2 / temperature against packing: it levels off near 9.18, between 0.72 and 0.70.
carom: 1

particles:
  - {lattice: hex, cells: [35, 20], packing: 0.76, temperature: 1}

dynamics:
  method: events
  thermostat: {method: andersen, temperature: 1, tau: 5}    # shrinking disks would otherwise cool

run:
  - {name: crystal, time: 10}
  - {name: shrink, time: 300, set: {dynamics.growth: -0.00025}}

output:
  - {thermo: thermo.csv, interval: 5}
  - {trajectory: disks.xyz, interval: 10}

view: {color: order, colormap: viridis, range: [0, 1]}
