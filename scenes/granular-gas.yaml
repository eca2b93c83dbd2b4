# Inelastic disks cool. At first the temperature follows Haff's law; then they gather into clusters, and cool more slowly.
carom: 1
parameters: {cells: 100, e: 0.8}

particles:
  - {lattice: square, cells: [cells, cells], packing: 0.25, temperature: 1}

dynamics: {method: events}

run:
  - {name: mix, time: 10}
  - {name: cool, time: 2000, set: {dynamics.restitution: e}}

output:
  - {thermo: thermo.csv, interval: 10}
  - {trajectory: gas.xyz, interval: 201}

view: {background: "#12141a"}
