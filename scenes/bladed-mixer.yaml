# Two raked blades stir beads that start side by side. In SI units, with softened glass. impeller.torque_z is the load
# on the motor.
carom: 1
parameters: {R: 0.05, rpm: 60, turns: 1.5}

box: {size: [2*R, 2*R, 0.08], origin: [-R, -R, 0], periodic: false}
types:
  left: {diameter: 0.005, density: 2500}
  right: {diameter: 0.005, density: 2500}

walls:
  bowl: {cylinder: {center: [0, 0, 0], axis: [0, 0, 1], radius: R}, hollow: true}
  impeller:
    union:
      - {cylinder: {center: [0, 0, 0.04], axis: [0, 0, 1], radius: 0.006, length: 0.08}}
      - {block: {min: [0, -0.001, 0], max: [0.048, 0.001, 0.022]}, rotate: {axis: [1, 0, 0], angle: 45}}
      - {block: {min: [-0.048, -0.001, 0], max: [0, 0.001, 0.022]}, rotate: {axis: [1, 0, 0], angle: -45}}
    pivot: [0, 0, 0]
    angular_velocity: [0, 0, 0]

particles:
  - {random: 1000, type: left, region: {block: {min: [-R, -R, 0], max: [0, R, 0.08]}}}
  - {random: 1000, type: right, region: {block: {min: [0, -R, 0], max: [R, R, 0.08]}}}

forces:
  - {gravity: [0, 0, -9.81]}
  - {contact: hertz, young: 5e6, poisson: 0.25, restitution: 0.6, friction: 0.5, rolling_friction: 0.02}

dynamics: {method: verlet, dt: 2e-5}

run:
  - {name: settle, time: 0.3}
  - {name: mix, time: turns*60/rpm, set: {walls.impeller.angular_velocity: [0, 0, 2*pi*rpm/60]}}

output:
  - {thermo: thermo.csv, interval: 0.01}

view: {camera: {elevation: 40}}
