# A two-dimensional crystal, heated slowly until it melts.
# Plot pressure against temperature from thermo.csv: the curve bends upward where the order is lost.
carom: 1
parameters:
  cold: 0.2
  hot: 2.0
  duration: 100

particles:
  # A hex cell is a rectangle with two sites, sqrt(3) times as high as it is wide, so this box is nearly square.
  - {lattice: hex, cells: [52, 30], density: 0.85, temperature: cold}

forces:
  - {pair: wca, epsilon: 1, sigma: 1}    # repulsion alone is enough to freeze

dynamics:
  method: verlet
  dt: 0.005
  thermostat: {method: langevin, temperature: cold, tau: 1}

run:
  - {name: crystal, time: 10}
  - name: heat
    time: duration
    set: {dynamics.thermostat.temperature: cold + (hot - cold) * t_stage / duration}
  - {name: liquid, time: 20, set: {dynamics.thermostat.temperature: hot}}

output:
  - {thermo: thermo.csv, interval: 0.5}
  - {trajectory: crystal.xyz, interval: 5}

view: {color: order, colormap: viridis, range: [0, 1]}
