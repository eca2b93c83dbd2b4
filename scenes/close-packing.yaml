# Random close packing, after Lubachevsky and Stillinger: spheres grow too fast to crystallise, and jam near 0.64.
# The stage ends by itself when they do.
carom: 1
parameters: {N: 500}

box: {size: [(N*2)^(1/3), (N*2)^(1/3), (N*2)^(1/3)]}

particles:
  - {random: N, temperature: 1}

dynamics:
  method: events
  growth: 0.02
  restitution: 0.99    # takes away the heat that growing makes

run:
  - {name: grow, time: 100}

output:
  - {thermo: thermo.csv, interval: 0.25}
  - {trajectory: packing.xyz}

view: {color: type}
