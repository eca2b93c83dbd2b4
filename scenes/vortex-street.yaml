# Vortices shed by a cylinder in a channel at Re = 100: the benchmark of Schaefer and Turek.
# The drag and lift coefficients are 20 times post.force_x and post.force_y. With --set U=0.3 the flow is steady.
carom: 1
parameters: {U: 1.5, H: 0.41, cells_across: 40}
box: {size: [2.2, H], periodic: false}
walls:
  x_min: {inflow: ["4*U*y*(H-y)/H^2", 0], ramp: "t < 1 ? sin(pi*t/2)^2 : 1"}
  x_max: {pressure: 0}
  post: {sphere: {center: [0.2, 0.2], radius: 0.05}}
fluid: {spacing: 0.1/cells_across, kinematic_viscosity: 0.001, speed: 1.5*U}
run: [{time: 12}]
output:
  - {thermo: thermo.csv, interval: 0.005}
  - {fields: flow.pvd, interval: 0.5}
  - {probe: surface.csv, points: [[0.15, 0.2], [0.25, 0.2]], interval: 0.05}
