# Grains drain from a silo with a flat bottom, at a rate that does not depend on their height: see z_min.absorbed.
# The rate grows as the opening to the power 5/2 (Beverloo). Lengths are in diameters, and gravity is 1.
carom: 1
parameters: {opening: 6, radius: 9, height: 24, duration: 40}

box: {size: [2*radius, 2*radius, height + 5], origin: [-radius, -radius, -5], periodic: false}
types: {grain: {density: 6/pi}}

walls:
  silo: {cylinder: {center: [0, 0, 0], axis: [0, 0, 1], radius: radius}, hollow: true}
  bottom:
    block: {min: [-radius, -radius, -0.5], max: [radius, radius, 0]}
    minus: [{cylinder: {center: [0, 0, 0], axis: [0, 0, 1], radius: opening/2}}]
  gate: {cylinder: {center: [0, 0, -0.75], axis: [0, 0, 1], radius: opening/2 + 0.5, length: 0.5}}
  z_min: {absorb: true}

particles:
  - lattice: bcc
    spacing: 1.11
    diameter: {uniform: [0.9, 1.1]}
    speed: 1
    region: {block: {min: [-radius, -radius, 0], max: [radius, radius, height]}}

forces:
  - {gravity: [0, 0, -1]}
  - {contact: hertz, young: 5e4, poisson: 0.3, restitution: 0.5, friction: 0.5}

dynamics: {method: verlet, dt: 0.001}

run:
  - {name: settle, time: 10}
  - {name: drain, time: duration, set: {walls.gate.displacement: ["(radius + opening)*min(1, t_stage/2)", 0, 0]}}

output:
  - {thermo: thermo.csv, interval: 0.5}

view: {color: speed, range: [0, 3], clip: {normal: [0, -1, 0]}, camera: {azimuth: 0, elevation: 12}}
