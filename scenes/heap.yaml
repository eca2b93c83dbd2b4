# Grains are poured onto a table, and stay at their angle of repose. Try --set rolling=0 to see the heap spread.
carom: 1
parameters: {rolling: 0.15, pour: 30}

box: {size: [40, 40, 18], origin: [-20, -20, 0], periodic: false}

particles:
  - random: 0
    rate: pour
    diameter: {uniform: [0.8, 1.2]}
    velocity: [0, 0, -3]
    region: {cylinder: {center: [0, 0, 14], axis: [0, 0, 1], radius: 3, length: 6}}

forces:
  - {gravity: [0, 0, -1]}
  - {contact: hertz, young: 2e4, poisson: 0.3, restitution: 0.2, friction: 0.6, rolling_friction: rolling}

dynamics: {method: verlet, dt: 0.0015}

run:
  - {name: pour, time: 90}
  - {name: rest, time: 30, set: {particles.0.rate: 0}}

output:
  - {histogram: heights.csv, of: z, bins: 36, interval: 5, stage: rest}
  - {trajectory: heap.xyz}

view: {color: diameter, camera: {center: [0, 0, 3], height: 32, elevation: 15}}
