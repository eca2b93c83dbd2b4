# Water meets oil at a T-junction and is pinched into equal slugs, in SI units. drops.csv has the size of each.
# A higher `water` makes them longer, by Garstecki's rule (Lab Chip 6, 437, 2006); ten times the rates makes a jet.
carom: 1
parameters: {um: 1e-6, w: 100*um, depth: 60*um, oil: 4*1e-9/60, water: 2*1e-9/60, angle: 180}

box: {size: [12*w, 2.5*w, depth], periodic: false}

walls:
  chip:
    hollow: true
    union:
      - block: {min: [0, 0, 0], max: [12*w, w, depth]}
      - block: {min: [2*w, 0, 0], max: [3*w, 2.5*w, depth]}
    contact_angle: angle
  x_min: {flow_rate: oil}
  y_max: {flow_rate: water, second: true}
  x_max: {pressure: 0}

fluid:
  spacing: 5*um
  density: 770
  kinematic_viscosity: 3.9e-6
  speed: 4*(oil + water)/(w*depth)
  second: {density: 998, kinematic_viscosity: 1e-6, surface_tension: 0.005, initial: y > w}

run: [{time: 0.13}]

output:
  - {droplets: drops.csv, interval: 0.002}
  - {fields: flow.pvd, interval: 0.01}

view: {camera: {azimuth: -15, elevation: 55}}
