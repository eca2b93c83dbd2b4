# A bed of disks is shaken at twice gravity, and a large one rises through it: the Brazil-nut effect.
carom: 1
parameters: {amplitude: 1, shaking: 2, omega: sqrt(shaking/amplitude)}

box: {size: [30, 60], periodic: false}
types:
  grain: {density: 1}
  nut: {density: 1, diameter: 6}

walls:
  y_min: {displacement: [0, "amplitude*(1 - cos(omega*max(0, t - 15)))"]}

particles:
  - {positions: [[15, 3]], type: nut}
  - {random: 750, diameter: {uniform: [0.8, 1.2]}}

forces:
  - {gravity: [0, -1]}
  - {contact: hooke, stiffness: 2e4, restitution: 0.6, friction: 0.5}

dynamics: {method: verlet, dt: 0.0005}

run:
  - {name: shake, time: 15 + 60*2*pi/omega}

output:
  - {trajectory: bed.xyz, interval: 10}
