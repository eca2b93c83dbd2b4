# A Rushton turbine mixes a dye in a baffled tank, in SI units, at a Reynolds number of 1,000. The power number is
# -2 pi `turbine.torque_z` / (density rate^2 D^5), and comes to about 3.6.
carom: 1
parameters: {T: 0.3, D: T/3, rate: 2, cell: T/150}

box: {size: [T, T, T], origin: [-T/2, -T/2, 0], periodic: false}

walls:
  tank:
    hollow: true
    cylinder: {center: [0, 0, 0], axis: [0, 0, 1], radius: T/2}
  baffles:
    union:
      - block: {min: [0.4*T, -cell, 0], max: [T/2, cell, T]}
      - block: {min: [-T/2, -cell, 0], max: [-0.4*T, cell, T]}
      - block: {min: [-cell, 0.4*T, 0], max: [cell, T/2, T]}
      - block: {min: [-cell, -T/2, 0], max: [cell, -0.4*T, T]}
  z_max: {slip: true}
  turbine:
    union:
      - cylinder: {center: [0, 0, T], axis: [0, 0, 1], radius: D/12, length: 4*T/3}
      - cylinder: {center: [0, 0, D], axis: [0, 0, 1], radius: 3*D/8, length: D/40}
      - &blades
        union:
          - block: {min: [D/4, -D/80, 0.9*D], max: [D/2, D/80, 1.1*D]}
          - block: {min: [-D/2, -D/80, 0.9*D], max: [-D/4, D/80, 1.1*D]}
      - {<<: *blades, rotate: {axis: [0, 0, 1], angle: 60}}
      - {<<: *blades, rotate: {axis: [0, 0, 1], angle: 120}}
    pivot: [0, 0, D]
    angular_velocity: [0, 0, "2*pi*rate*min(1, 4*t)"]

fluid:
  spacing: cell
  density: 1150
  kinematic_viscosity: rate*D^2/1000
  speed: 1.5*pi*rate*D
  smagorinsky: 0.1
  scalars: {dye: {diffusivity: 1e-9, initial: z < 0.2*T}}

run: [{time: 12/rate}]

output:
  - {fields: flow.pvd, interval: 3/rate}

view: {slice: {axis: y, position: 3*cell}}
