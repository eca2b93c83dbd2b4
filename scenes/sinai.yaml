# The Sinai billiard: point particles, which never meet, on a torus with a disk in it.
# The mean free path, particles * time / wall_collisions, is exactly (1 - pi R^2) / (2 R).
carom: 1
parameters: {N: 100000, R: 0.3}

box: {size: [1, 1]}

particles:
  - {random: N, diameter: 0, speed: 1}

walls:
  disk: {sphere: {center: [0.5, 0.5], radius: R}}

dynamics: {method: events}

run: [{time: 100}]
