# Inelastic spheres settle under gravity. In the pile they rattle on, within the contact time, so a longer one is quicker.
carom: 1
parameters: {side: 10, N: 5 * side^2}

box: {size: [side, side, 20], periodic: [true, true, false]}

particles:
  - {random: N, temperature: 0.1}

forces:
  - {gravity: [0, 0, -1]}

dynamics: {method: events, restitution: 0.7, contact_time: 0.001}

run:
  - {name: fall, time: 10}
  - {name: rest, time: 5}

output:
  - {thermo: thermo.csv, interval: 0.25}
  - {trajectory: sediment.xyz}
