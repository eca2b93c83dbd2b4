# A break on a pool table, in metres and seconds. The balls slide without spin or friction, and the pockets absorb them.
carom: 1
parameters:
  d: 0.057
  gap: 1.001 * d         # between the centres in the rack
  row: gap * sqrt(3) / 2

box: {size: [2.54, 1.27], origin: [-1.27, -0.635], periodic: false}

types: {cue: {mass: 0.17, diameter: d}, ball: {mass: 0.16, diameter: d}}

particles:
  - {positions: [[-0.635, 0.05]], velocities: [[9, -0.35]], type: cue}
  - type: ball
    positions: [[0.635, 0],
                [0.635 + row, -gap/2], [0.635 + row, gap/2],
                [0.635 + 2*row, -gap], [0.635 + 2*row, 0], [0.635 + 2*row, gap],
                [0.635 + 3*row, -1.5*gap], [0.635 + 3*row, -gap/2], [0.635 + 3*row, gap/2], [0.635 + 3*row, 1.5*gap],
                [0.635 + 4*row, -2*gap], [0.635 + 4*row, -gap], [0.635 + 4*row, 0], [0.635 + 4*row, gap],
                [0.635 + 4*row, 2*gap]]

walls:
  pockets: {sphere: {center: [-1.27, -0.635], radius: 0.04}, repeat: {count: [3, 2], step: [1.27, 1.27]}, absorb: true}
  x_min: &cushion {restitution: 0.75}
  x_max: *cushion
  y_min: *cushion
  y_max: *cushion

dynamics: {method: events, restitution: 0.95}

run: [{time: 6}]

output:
  - {trajectory: break.xyz, interval: 0.02}
