# Air at 30 m/s around a blunt car above a rolling road, in SI units. scripts/make_car.py wrote the mesh, in
# millimetres. The cells are far too coarse for the boundary layers, so the forces are a rough guide.
carom: 1
parameters: {U: 30, cells_a_metre: 40}
box: {size: [4, 1.6, 1.2], origin: [-1, -0.8, 0], periodic: false}
walls:
  x_min: {inflow: [U, 0, 0], ramp: "min(1, t/0.02)"}
  x_max: {pressure: 0}
  y_min: {slip: true}
  y_max: {slip: true}
  z_min: {velocity: ["U*min(1, t/0.02)", 0, 0]}
  z_max: {slip: true}
  car: {mesh: {file: car.stl, scale: 0.001, translate: [0, 0, 0.08]}}
fluid: {spacing: 1/cells_a_metre, density: 1.2, kinematic_viscosity: 1.5e-5, speed: 1.5*U, smagorinsky: 0.17}
run: [{name: start, time: 0.15}, {name: measure, time: 0.15}]
output:
  - {fields: flow.pvd, interval: 0.05}
view:
  surface: true
  range: [-500, 500]
  isosurface: {of: "vorticity * min(1, max(0, 4*(x - 0.8))) * (z > 0.04)", level: 25*U/3}    # the wake alone
  camera: {center: [0.85, 0, 0.15], height: 1.9, azimuth: -30}
