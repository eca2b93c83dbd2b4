# Newton's cradle: as many balls leave the row as strike it. They come back from the ends of the box.
carom: 1

box: {size: [15, 2], periodic: false}

particles:
  - {positions: [[1, 1], [2, 1]], velocity: [1, 0]}
  - {positions: [[7, 1], [8, 1], [9, 1]]}    # these touch

dynamics: {method: events}

run: [{time: 40}]

output:
  - {trajectory: cradle.xyz, interval: 0.25}

view: {trails: false}
