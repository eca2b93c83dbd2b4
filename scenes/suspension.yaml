# Spheres as dense as the fluid are sheared between two plates. z_min.force_x over viscosity * rate * side^2 is the
# suspension's relative viscosity: 1 + 2.5 phi while it is dilute. Lengths are in cells, and times in steps.
carom: 1
parameters: {phi: 0.25, across: 8, side: 64, viscosity: 0.1, rate: 0.06/side, strain: 10}

box: {size: [side, side, side], periodic: [true, true, false]}
types: {sphere: {diameter: across, density: 1}}

walls:
  z_min: {velocity: [-rate*side/2, 0, 0]}
  z_max: {velocity: [rate*side/2, 0, 0]}

particles:
  - {random: "round(phi*side^3/(pi/6*across^3))", velocity: [rate*(z - side/2), 0, 0]}

forces: [{contact: hooke, stiffness: 50, restitution: 0.9, friction: 0.3}]

dynamics: {method: verlet, dt: 0.2}

fluid:
  spacing: 1
  kinematic_viscosity: viscosity
  dt: 1
  velocity: [rate*(z - side/2), 0, 0]
  coupling: {method: resolved}

run:
  - {name: arrange, time: 2/rate}
  - {name: measure, time: (strain - 2)/rate}

output:
  - {thermo: thermo.csv, interval: 0.1/rate}
  - {profile: layers.csv, axis: z, bins: 64, interval: 0.05/rate, stage: measure}

view: {color: velocity_x/(rate*side), colormap: coolwarm, slice: false, streamlines: false, camera: {azimuth: -20, elevation: 12}}
