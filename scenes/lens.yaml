# Luneburg's lens, whose index is sqrt(2 - r^2), brings a plane wave to a focus on its far rim. The faces absorb.
carom: 1
parameters: {wavelength: 0.2}
box: {size: [4.8, 3.2], origin: [-2, -1.6], periodic: false}
walls: {x_min: {absorb: true}, x_max: {absorb: true}, y_min: {absorb: true}, y_max: {absorb: true}}
grid:
  cells: [576, 384]
  define:
    index_squared: "max(1, 2 - x^2 - y^2)"
    antenna: "exp(-((x + 1.7)/0.02)^2 - (y/1.1)^8)"
  fields:
    u:
      initial: 0
      acceleration: "laplacian(u)/index_squared + 1800*antenna*min(1, t)*sin(2*pi*t/wavelength)"
run: [{time: 6}]
view: {range: [-2.5, 2.5]}
