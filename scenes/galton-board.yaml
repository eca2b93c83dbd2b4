# Balls fall through a funnel and rows of pegs. Five bins absorb and count them: see the columns NAME.absorbed.
carom: 1

box: {size: [60, 90], origin: [-30, 0], periodic: false}

particles:
  - {random: 300, diameter: 0.5, region: {block: {min: [-9, 76], max: [9, 89]}}}

walls:
  funnel: {cone: {center: [0, 68], axis: [0, 1], radii: [1.2, 12], length: 14}, shell: true}
  odd_rows: {sphere: {center: [-27, 56], radius: 0.6}, repeat: {count: [19, 9], step: [3, -5]}}
  even_rows: {sphere: {center: [-28.5, 53.5], radius: 0.6}, repeat: {count: [20, 9], step: [3, -5]}}
  far_left: {block: {min: [-30, 0], max: [-12, 1]}, absorb: true}
  left: {block: {min: [-12, 0], max: [-4, 1]}, absorb: true}
  middle: {block: {min: [-4, 0], max: [4, 1]}, absorb: true}
  right: {block: {min: [4, 0], max: [12, 1]}, absorb: true}
  far_right: {block: {min: [12, 0], max: [30, 1]}, absorb: true}

forces:
  - {gravity: [0, -1]}

dynamics: {method: events, restitution: 0.5, contact_time: 0.002}

run:
  - {time: 1000, until: particles == 0}

output:
  - {thermo: thermo.csv, interval: 2}
  - {trajectory: board.xyz, interval: 2}

view: {trails: 100}
