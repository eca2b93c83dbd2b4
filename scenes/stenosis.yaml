# Blood flows through an artery that narrows to half its bore, in SI units. It thins under shear, by Carreau's law.
# wall.vtp has the shear stress on the wall, which peaks in the throat and reverses behind it.
carom: 1
parameters: {mm: 1e-3, R: 1.5*mm, rate: 0.5e-6, density: 1060, thick: 0.056, thin: 0.00345, lambda: 3.313, n: 0.3568}

box: {size: [20*R, 2*R, 2*R], origin: [-6*R, -R, -R], periodic: false}

walls:
  x_min: {flow_rate: rate}
  x_max: {pressure: 0}
  artery:
    hollow: true
    union:
      - cylinder: {center: [-5*R, 0, 0], axis: [1, 0, 0], length: 6*R, radius: R}
      - cone: {center: [-R, 0, 0], axis: [1, 0, 0], length: 2*R, radii: [R, R/2]}
      - cone: {center: [R, 0, 0], axis: [1, 0, 0], length: 2*R, radii: [R/2, R]}
      - cylinder: {center: [9*R, 0, 0], axis: [1, 0, 0], length: 14*R, radius: R}

fluid:
  spacing: R/12
  density: density
  kinematic_viscosity: (thin + (thick - thin)*(1 + (lambda*shear_rate)^2)^((n - 1)/2))/density
  speed: 7*rate/(pi*R^2)

run: [{time: 5, until: {steady: 1e-3}}]

output:
  - {fields: flow.pvd}
  - {surface: wall.vtp}

view: {color: velocity_x, slice: {axis: y}, streamlines: 20, camera: {center: [1.5*R, 0, 0], height: 6*R, azimuth: -20, elevation: 10}}
