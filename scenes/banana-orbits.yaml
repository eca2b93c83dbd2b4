# Ions in a tokamak's field: sixteen coils around a torus, and a ring that stands for the plasma's current. The field is
# stronger on the inside, so an ion with little speed along it is mirrored, and its guiding centre traces a banana in
# the plane of radius and height while it drifts around the torus. The faster one passes.
carom: 1
parameters: {R: 3, a: 1.6, w: 2*pi/16, I: 60}

box: {size: [9.6, 9.6, 3.6], origin: [-4.8, -4.8, -1.8], periodic: false}

types:
  trapped: {charge: 1, diameter: 0.1}
  passing: {charge: 1, diameter: 0.1}

particles:
  - {positions: [[R + 0.6, 0, 0]], velocities: [[0, 0.45, 1]], type: trapped}
  - {positions: [[-R - 0.35, 0, 0]], velocities: [[0, -1, 0.4]], type: passing}

forces:
  - coil: {loop: {center: [0, 0, 0], axis: [0, 0, 1], radius: R}, current: 22, permeability: 1}
  - coil: {loop: {center: [R*cos(0*w), R*sin(0*w), 0], axis: [-sin(0*w), cos(0*w), 0], radius: a}, current: I, permeability: 1}
  - coil: {loop: {center: [R*cos(1*w), R*sin(1*w), 0], axis: [-sin(1*w), cos(1*w), 0], radius: a}, current: I, permeability: 1}
  - coil: {loop: {center: [R*cos(2*w), R*sin(2*w), 0], axis: [-sin(2*w), cos(2*w), 0], radius: a}, current: I, permeability: 1}
  - coil: {loop: {center: [R*cos(3*w), R*sin(3*w), 0], axis: [-sin(3*w), cos(3*w), 0], radius: a}, current: I, permeability: 1}
  - coil: {loop: {center: [R*cos(4*w), R*sin(4*w), 0], axis: [-sin(4*w), cos(4*w), 0], radius: a}, current: I, permeability: 1}
  - coil: {loop: {center: [R*cos(5*w), R*sin(5*w), 0], axis: [-sin(5*w), cos(5*w), 0], radius: a}, current: I, permeability: 1}
  - coil: {loop: {center: [R*cos(6*w), R*sin(6*w), 0], axis: [-sin(6*w), cos(6*w), 0], radius: a}, current: I, permeability: 1}
  - coil: {loop: {center: [R*cos(7*w), R*sin(7*w), 0], axis: [-sin(7*w), cos(7*w), 0], radius: a}, current: I, permeability: 1}
  - coil: {loop: {center: [R*cos(8*w), R*sin(8*w), 0], axis: [-sin(8*w), cos(8*w), 0], radius: a}, current: I, permeability: 1}
  - coil: {loop: {center: [R*cos(9*w), R*sin(9*w), 0], axis: [-sin(9*w), cos(9*w), 0], radius: a}, current: I, permeability: 1}
  - coil: {loop: {center: [R*cos(10*w), R*sin(10*w), 0], axis: [-sin(10*w), cos(10*w), 0], radius: a}, current: I, permeability: 1}
  - coil: {loop: {center: [R*cos(11*w), R*sin(11*w), 0], axis: [-sin(11*w), cos(11*w), 0], radius: a}, current: I, permeability: 1}
  - coil: {loop: {center: [R*cos(12*w), R*sin(12*w), 0], axis: [-sin(12*w), cos(12*w), 0], radius: a}, current: I, permeability: 1}
  - coil: {loop: {center: [R*cos(13*w), R*sin(13*w), 0], axis: [-sin(13*w), cos(13*w), 0], radius: a}, current: I, permeability: 1}
  - coil: {loop: {center: [R*cos(14*w), R*sin(14*w), 0], axis: [-sin(14*w), cos(14*w), 0], radius: a}, current: I, permeability: 1}
  - coil: {loop: {center: [R*cos(15*w), R*sin(15*w), 0], axis: [-sin(15*w), cos(15*w), 0], radius: a}, current: I, permeability: 1}

dynamics: {method: verlet, dt: 0.003}

run: [{time: 120}]

output:
  - {thermo: thermo.csv, every: 1000}
  - {trajectory: orbits.xyz, every: 20}

view: {trails: 120, streamlines: false, camera: {elevation: 90, azimuth: 0, projection: orthographic}}
