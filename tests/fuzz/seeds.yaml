# Writes the first inputs of the fuzzers of particles.
carom: 1
particles: [{file: chain.data, temperature: 1}]
dynamics: {method: verlet, dt: 0.1}
run: [{steps: 1}]
output: [{trajectory: seed.xyz}, {trajectory: seed.gsd}, {trajectory: seed.lammpstrj}, {trajectory: seed.data}]
