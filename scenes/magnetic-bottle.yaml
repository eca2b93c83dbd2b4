# Charges between two coils. The field is 3 times as strong at the coils as in the middle, so those that start within 35
# degrees of the axis escape, which is 18% of them, and the rest bounce between the mirrors. The end faces count the lost.
carom: 1
parameters: {count: 60, amps: 40}

box: {size: [5, 2.6, 2.6], origin: [-2.5, -1.3, -1.3], periodic: false}

walls:
  x_min: {absorb: true}
  x_max: {absorb: true}

types:
  ion: {charge: 1, diameter: 0.04}

particles:
  - {random: count, overlap: true, region: {cylinder: {center: [0, 0, 0], axis: [1, 0, 0], radius: 0.5, length: 0.1}}, speed: 0.4}

forces:
  - coil: {loop: {center: [-1.5, 0, 0], axis: [1, 0, 0], radius: 1}, current: amps, permeability: 1}
  - coil: {loop: {center: [1.5, 0, 0], axis: [1, 0, 0], radius: 1}, current: amps, permeability: 1}

dynamics: {method: verlet, dt: 0.005}

run: [{time: 60}]

output:
  - {thermo: thermo.csv, every: 200}
  - {probe: axis.csv, line: {from: [-2.5, 0, 0], to: [2.5, 0, 0], count: 101}}

view: {color: type, trails: 6, camera: {azimuth: -15, elevation: 12}}
