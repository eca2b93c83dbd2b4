# A fine powder is poured onto a table. Adhesion lets it stand in a steep and loose heap; with --set adhesion=0 it spreads.
# A contact's pull-off force is 3 pi adhesion / 4 times a grain's weight.
carom: 1
parameters: {adhesion: 4}

box: {size: [30, 30, 26], origin: [-15, -15, 0], periodic: false}

particles:
  - random: 0
    rate: 25
    diameter: {lognormal: {median: 1, sigma: 0.12}}
    velocity: [0, 0, -2]
    region: {cylinder: {center: [0, 0, 22], axis: [0, 0, 1], radius: 4.5, length: 6}}

forces:
  - {gravity: [0, 0, -1]}
  - contact: hertz
    young: 2e4
    restitution: 0.2
    friction: 0.6
    rolling_friction: 0.1
    twisting_friction: 0.1
    cohesion: {method: jkr, surface_energy: adhesion}

dynamics: {method: verlet, dt: 0.0015}

run:
  - {name: pour, time: 70}
  - {name: rest, time: 20, set: {particles.0.rate: 0}}

output:
  - {coordination: coordination.csv, interval: 2}
  - {trajectory: heap.xyz}

view: {color: diameter, camera: {center: [0, 0, 5], height: 33, elevation: 12}}
