# A column of water collapses in air and strikes a pillar, in SI units. pillar.force_x is the blow.
carom: 1
parameters: {a: 0.1}

box: {size: [4*a, 1.5*a, 2.5*a], periodic: false}

walls:
  pillar: {block: {min: [2.3*a, 0.55*a, 0], max: [2.7*a, 0.95*a, 1.6*a]}}

fluid:
  spacing: a/48
  density: 1.2
  kinematic_viscosity: 1.5e-5
  speed: 3
  smagorinsky: 0.15
  acceleration: [0, 0, -9.81]
  second:
    density: 998
    kinematic_viscosity: 1e-6
    surface_tension: 0.072
    initial: {block: {min: [0, 0, 0], max: [a, 1.5*a, 2*a]}}

run: [{time: 0.3}]

output:
  - {thermo: thermo.csv, interval: 0.002}
  - {fields: flow.pvd, interval: 0.05}

view: {range: [0, 2.5]}
