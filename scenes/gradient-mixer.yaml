# A gradient mixer from its mask, in SI units. Dye and water are pumped through holes in the lid. Three rows of
# serpentines split and mix them into five streams, which make a ramp across the chamber: see gradient.csv.
carom: 1
parameters: {um: 1e-6, nl_per_min: 1e-12/60, rate: 30*nl_per_min, depth: 30*um}

box: {size: [2800*um, 1440*um, depth], periodic: false}

walls:
  chip: {extrude: {file: gradient-mixer.png, spacing: 5*um, solid: value < 128, from: 0, to: depth}}
  dye_port: {face: z_max, within: {sphere: {center: [100*um, 860*um, depth], radius: 50*um}}, flow_rate: rate, scalars: {dye: 1}}
  water_port: {face: z_max, within: {sphere: {center: [100*um, 580*um, depth], radius: 50*um}}, flow_rate: rate}
  x_max: {pressure: 0}

fluid:
  spacing: 5*um
  density: 998
  kinematic_viscosity: 1.004e-6
  speed: 1e-3
  scalars:
    dye: {diffusivity: 4.25e-10} # fluorescein

run: [{time: 1000, until: {steady: 1e-3}}]

output:
  - {fields: flow.pvd}
  - {probe: gradient.csv, line: {from: [2400*um, 585*um, depth/2], to: [2400*um, 855*um, depth/2], count: 55}}

view: {color: dye, slice: {axis: z}, streamlines: false, camera: {azimuth: 0, elevation: 70}}
