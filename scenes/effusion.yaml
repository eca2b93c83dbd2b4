# A gas effuses through a hole into a vacuum. By Graham's law, particles of a quarter of the mass leave twice as fast:
# compare x_max.absorbed.light with x_max.absorbed.heavy.
carom: 1

box: {size: [130, 100], periodic: false}

types: {light: {mass: 1, diameter: 0.05}, heavy: {mass: 4, diameter: 0.05}}

particles:
  - {random: 5000, type: {light: 0.5, heavy: 0.5}, temperature: 1, region: {block: {min: [0, 0], max: [100, 100]}}}

walls:
  partition: {block: {min: [100, 0], max: [100.01, 49]}, repeat: {count: [1, 2], step: [0, 51]}}
  x_min: {temperature: 1}    # the fast leave first, so the gas would otherwise cool
  x_max: {absorb: true}

dynamics: {method: events}

run: [{time: 300}]
