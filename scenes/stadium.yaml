# Bunimovich's stadium is chaotic: a narrow beam of points spreads over all of it.
carom: 1

box: {size: [4.2, 2.2], origin: [-2.1, -1.1], periodic: false}

particles:
  - random: 5000
    diameter: 0
    region: {sphere: {center: [0.3, 0.1], radius: 0.001}}
    velocity: [cos(0.7), sin(0.7)]

walls:
  stadium: {capsule: {from: [-1, 0], to: [1, 0], radius: 1}, hollow: true}

dynamics: {method: events}

run: [{time: 60}]

output:
  - {trajectory: stadium.xyz, interval: 2}
