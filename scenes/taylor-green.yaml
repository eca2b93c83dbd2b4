# The Taylor-Green vortex at Re = 1600: smooth at first, then turbulent. The kinetic energy falls fastest near t = 9.
# Resolving all its eddies takes a GPU and --set cells=512 --set fluid.smagorinsky=0.
carom: 1
parameters: {Re: 1600, cells: 96}
box: {size: [2*pi, 2*pi, 2*pi]}
fluid:
  cells: [cells, cells, cells]
  kinematic_viscosity: 1/Re
  speed: 1.3
  smagorinsky: 0.1
  velocity: [sin(x)*cos(y)*cos(z), -cos(x)*sin(y)*cos(z), 0]
  pressure: (cos(2*x) + cos(2*y)) * (cos(2*z) + 2) / 16
run: [{time: 12}]
output:
  - {thermo: thermo.csv, interval: 0.05}
  - {fields: flow.pvd, interval: 3}
