# A tone of 3.4 kHz in air passes two slits, in SI units. The probes along the far side show its fringes.
carom: 1
parameters: {wavelength: 0.1, slit: 0.05, apart: 0.3}
box: {size: [1.6, 1.6], origin: [-0.4, -0.8], periodic: false}
walls:
  x_min: {pressure: "10 * sin(2*pi*343*t/wavelength) * min(1, 343*t/(3*wavelength))"}
  x_max: {pressure: 0}
  y_min: {pressure: 0}
  y_max: {pressure: 0}
  screen:
    block: {min: [-0.01, -0.8], max: [0.01, 0.8]}
    minus:
      - block: {min: [-0.02, -(apart + slit)/2], max: [0.02, -(apart - slit)/2]}
        repeat: {count: [1, 2], step: [0, apart]}
    slip: true
fluid: {spacing: 0.0025, density: 1.2, kinematic_viscosity: 1.5e-5, sound_speed: 343}
run: [{time: 0.006}]
output:
  - {fields: sound.pvd, interval: 0.0005}
  - {probe: fringes.csv, line: {from: [1, -0.7], to: [1, 0.7], count: 71}, interval: 2e-5}
view: {range: [-4, 4]}
