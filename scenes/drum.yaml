# Glass beads of two sizes tumble in a slice of a turning drum, and the small ones gather in the core. In SI units; the
# glass is softened, which lengthens the time step and changes little else.
carom: 1
parameters: {R: 0.05, rpm: 30, turns: 3}

box: {size: [2*R, 0.016, 2*R], origin: [-R, 0, -R], periodic: [false, true, false]}
types:
  large: {diameter: 0.004, density: 2500}
  small: {diameter: 0.0024, density: 2500}

walls:
  drum: {cylinder: {center: [0, 0, 0], axis: [0, 1, 0], radius: R}, hollow: true, angular_velocity: [0, 2*pi*rpm/60, 0]}

particles:
  - {random: 2600, type: {large: 1, small: 3}}

forces:
  - {gravity: [0, 0, -9.81]}
  - {contact: hertz, young: 5e6, poisson: 0.25, restitution: 0.7, friction: 0.5, rolling_friction: 0.02}
  - {contact: hertz, between: [large, drum], young: 5e6, poisson: 0.25, restitution: 0.7, friction: 0.9, rolling_friction: 0.3}
  - {contact: hertz, between: [small, drum], young: 5e6, poisson: 0.25, restitution: 0.7, friction: 0.9, rolling_friction: 0.3}

dynamics: {method: verlet, dt: 1e-5}

run:
  - {name: tumble, time: turns*60/rpm}

output:
  - {thermo: thermo.csv, interval: 0.02}    # drum.torque_y is the load on the motor

view: {camera: {azimuth: 10, elevation: 8}}
