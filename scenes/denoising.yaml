# Perona and Malik's diffusion smooths the noise of an image, and stops at its edges. For a picture of your own, give
# `u` the `initial: {file: picture.png}`, and the box its size in pixels.
carom: 1
parameters: {edge: 0.04, noise: 0.1}
box: {size: [384, 256], periodic: false}
grid:
  spacing: 1
  define:
    ring: "abs(sqrt((x - 110)^2 + (y - 130)^2) - 60) < 22"
    board: "(abs(x - 285) < 64 && abs(y - 128) < 96)*(sin((x - 221)*pi/32)*sin(y*pi/32) > 0 ? 0.7 : 0.3)"
    clean: 0.15 + 0.5*ring + board
    # The edges are sought in a smoothed copy, or noise would pass for them.
    smooth: (around(u) + u)/9
  fields:
    u: {initial: "clean + noise*normal()", rate: "diffuse(1/(1 + (ddx(smooth)^2 + ddy(smooth)^2)^2/edge^4*16), u)"}
  observe: {squared_error: (u - clean)^2}
  tolerance: 1e-3
run: [{time: 8}]
view: {colormap: gray, range: [0, 1]}
