# Slow flow through a cubic array of spheres. The permeability is the viscosity times the superficial velocity, over
# the acceleration: here fluid_momentum_x / g, which Zick and Homsy's drag puts at 0.01915.
carom: 1
parameters: {phi: 0.216, cells: 32, g: 0.01}
box: {size: [1, 1, 1]}
walls:
  grain: {sphere: {center: [0.5, 0.5, 0.5], radius: cbrt(3*phi/(4*pi))}}
fluid: {cells: [cells, cells, cells], kinematic_viscosity: 1, speed: g/4, acceleration: [g, 0, 0]}
run: [{time: 10, until: {steady: 1e-4}}]
output:
  - {fields: flow.pvd}
view: {surface: true, streamlines: 60}
