# A square cavity whose lid slides, at Re = 1000. The two lines are those that Ghia, Ghia and Shin tabulate.
carom: 1
parameters: {Re: 1000, cells: 128}
box: {size: [1, 1], periodic: false}
walls:
  y_max: {velocity: [1, 0]}
fluid: {cells: [cells, cells], kinematic_viscosity: 1/Re, speed: 1}
run: [{time: 300, until: {steady: 1e-3}}]
output:
  - {fields: flow.pvd}
  - {probe: vertical.csv, line: {from: [0.5, 0], to: [0.5, 1], count: 129}}
  - {probe: horizontal.csv, line: {from: [0, 0.5], to: [1, 0.5], count: 129}}
view: {axes: true}
