# Conway's Life, from a patch of random cells.
carom: 1
parameters: {n: 256}
box: {size: [n, n]}
grid:
  spacing: 1
  fields:
    alive:
      initial: "(x - n/2)^2 + (y - n/2)^2 < (n/4)^2 && random() < 0.4"
      next: around(alive) == 3 || (alive && around(alive) == 2)
run: [{steps: 600}]
view: {colormap: cividis, range: [0, 1], pace: 40}
