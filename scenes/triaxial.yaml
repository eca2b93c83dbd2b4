# A triaxial test of a graded sand, in SI units. Three servos consolidate it without friction, which makes it dense. The
# lid is then driven down while the sides hold their loads: pressure_zz over pressure_xx peaks, and the volume grows.
carom: 1
parameters: {side: 0.02, load: 20, strain: 0.15, duration: 0.08}

box: {size: [side, side, side], periodic: false}
types:
  sand: {density: 2650}

walls:
  x_max: {servo: {force: [-load, 0, 0]}}
  y_max: {servo: {force: [0, -load, 0]}}
  z_max: {servo: {force: [0, 0, -load]}}

particles:
  - {random: 2000, diameter: {sieve: [[0.001, 0], [0.0014, 0.5], [0.002, 1]]}}

forces:
  - {contact: hertz, young: 2e8, restitution: 0.3, friction: 0}

dynamics: {method: verlet, dt: 1e-6}

run:
  - {name: consolidate, time: 0.03}
  - name: shear
    time: duration
    set:
      forces:
        - {contact: hertz, young: 2e8, restitution: 0.3}
        - {contact: hertz, between: [sand, sand], young: 2e8, restitution: 0.3, friction: 0.5, rolling_friction: 0.1}
      walls.z_max.servo: null
      walls.z_max.displacement: [0, 0, -0.8*side*strain*t_stage/duration]

output:
  - {thermo: thermo.csv, every: 500}
  - {contacts: contacts.csv}

view: {force_chains: 1.5}
