# A cube of liquid in empty space pulls itself into a sphere, and a little of it evaporates.
# Empty space costs next to nothing: try --set L=400.
carom: 1
parameters:
  L: 50       # the side of the box
  side: 16    # and of the cube
  T: 0.7      # between the triple point and the critical point

box: {size: [L, L, L], origin: -L/2}

particles:
  - lattice: sc    # this lattice is unstable, and melts at once
    density: 0.8
    region: {block: {min: [-side/2, -side/2, -side/2], max: [side/2, side/2, side/2]}}
    temperature: T

forces:
  - {pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5, shift: energy}

dynamics:
  method: verlet
  dt: 0.005
  thermostat: {method: nose_hoover, temperature: T, tau: 0.5}

run:
  - {name: round, time: 40}
  - {name: measure, time: 20}

output:
  - {thermo: thermo.csv, interval: 0.25}
  - {trajectory: droplet.xyz, interval: 2}

view: {color: energy, colormap: viridis, camera: {height: 0.9 * L}}
