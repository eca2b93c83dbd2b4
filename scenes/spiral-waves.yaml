# Barkley's excitable medium in a dish. The end of a broken wave curls into a spiral.
carom: 1
parameters: {a: 0.75, b: 0.02, epsilon: 0.02}
box: {size: [64, 64], origin: -32, periodic: false}
walls:
  dish: {sphere: {center: [0, 0], radius: 31}, hollow: true}
grid:
  cells: [256, 256]
  fields:
    u: {initial: y > 0, rate: laplacian(u) + u*(1 - u)*(u - (v + b)/a)/epsilon}
    v: {initial: a/2*(x < 0), rate: u - v}
  tolerance: 1e-3
run: [{time: 25}]
view: {color: v, colormap: plasma}
