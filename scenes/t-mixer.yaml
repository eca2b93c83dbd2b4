# Dyed and clear water meet in a T, in SI units. They flow on side by side, and only diffusion mixes them: see
# outlet.csv. Once it is steady, x_max.dye_flux is all that y_min brings in.
carom: 1
parameters: {um: 1e-6, width: 100*um, depth: 50*um, length: 500*um, U: 0.004, D: 1e-9}

box: {size: [length, 2*width, depth], origin: [0, -width, 0], periodic: false}

walls:
  y_min: {inflow: [0, U, 0], scalars: {dye: 1}}
  y_max: {inflow: [0, -U, 0]}
  x_max: {pressure: 0}
  chip:
    block: {min: [width/2, -width, 0], max: [length, width, depth]}
    minus: [{block: {min: [0, -width/2, -depth], max: [2*length, width/2, 2*depth]}}]

fluid:
  spacing: 5*um
  density: 998
  kinematic_viscosity: 1.004e-6
  speed: 3*U
  scalars:
    dye: {diffusivity: D, initial: y < 0}

run: [{time: 0.4, until: {steady: 1e-3}}]

output:
  - {fields: flow.pvd}
  - {probe: outlet.csv, line: {from: [length, -width/2, depth/2], to: [length, width/2, depth/2], count: 41}}

view: {color: dye, slice: {axis: z}, arrows: 250, scale_bar: {length: 100*um, label: 100 µm}, camera: {azimuth: 0, elevation: 65}}
