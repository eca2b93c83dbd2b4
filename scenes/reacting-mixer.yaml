# Two reagents enter a zigzag channel side by side, and react where they diffuse together: A + B -> C, in SI units.
# The yield is x_max.C_flux over what a_port brings in.
carom: 1
parameters: {um: 1e-6, w: 100*um, rate: 1e-7, D: 1e-9, k: 20}

box: {size: [12*w, 2.5*w], periodic: false}

walls:
  chip:
    hollow: true
    extrude:
      polygon: [[-w, 0], [1.5*w, 0], [3*w, 1.2*w], [4.5*w, 0], [6*w, 1.2*w], [7.5*w, 0], [9*w, 1.2*w], [13*w, 1.2*w],
                [13*w, 2.4*w], [9*w, 2.4*w], [7.5*w, 1.2*w], [6*w, 2.4*w], [4.5*w, 1.2*w], [3*w, 2.4*w], [1.5*w, 1.2*w],
                [-w, 1.2*w]]
  a_port: {face: x_min, within: {block: {min: [-w, 0], max: [w, 0.5*w]}}, flow_rate: rate, scalars: {A: 1}}
  b_port: {face: x_min, within: {block: {min: [-w, 0.7*w], max: [w, 1.2*w]}}, flow_rate: rate, scalars: {B: 1}}
  x_max: {pressure: 0}

fluid:
  spacing: w/30
  density: 998
  kinematic_viscosity: 1.004e-6
  speed: 4*rate/w
  scalars:
    C: {diffusivity: D, source: k*A*B}
    A: {diffusivity: D, source: -k*A*B}
    B: {diffusivity: D, source: -k*A*B}

run: [{time: 100, until: {steady: 1e-4}}]

output:
  - {fields: flow.pvd}

view: {color: C, streamlines: false}
