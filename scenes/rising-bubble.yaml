# The rising bubble of Hysing and others (Int. J. Numer. Meth. Fluids 60, 1259, 2009). At a time of 3 it has come to a
# `second.center_y` of 1.081. Their second case, with a skirt, has --set gas=1 --set gas_viscosity=0.1 --set tension=1.96.
carom: 1
parameters: {gas: 100, gas_viscosity: 1, tension: 24.5}

box: {size: [1, 2], periodic: false}

walls:
  x_min: {slip: true}
  x_max: {slip: true}

fluid:
  spacing: 1/128
  density: 1000
  kinematic_viscosity: 0.01
  speed: 0.5
  acceleration: [0, -0.98]
  second:
    density: gas
    kinematic_viscosity: gas_viscosity/gas
    surface_tension: tension
    initial: {sphere: {center: [0.5, 0.5], radius: 0.25}}

run: [{time: 3}]

output:
  - {fields: flow.pvd, interval: 0.1}

view: {streamlines: 40}
