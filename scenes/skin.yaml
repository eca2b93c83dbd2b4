# A narrow beam of green light enters skin, above a blood vessel. Lengths are in millimetres, and the coefficients are
# typical ones.
carom: 1
parameters: {melanin: 1.5, count: 2e5}
box: {size: [3, 3, 2], origin: [-1.5, -1.5, -2], periodic: false}
photons:
  medium: {absorption: 0.05, scattering: 30, anisotropy: 0.9, index: 1.4}
  regions:
    epidermis: {plane: {point: [0, 0, -0.1], normal: [0, 0, -1]}, absorption: melanin, scattering: 40}
    fat: {plane: {point: [0, 0, -1.4], normal: [0, 0, 1]}, absorption: 0.02, scattering: 12, index: 1.44}
    vessel: {cylinder: {center: [0.35, 0, -0.6], axis: [0, 1, 0], radius: 0.15}, absorption: 23, scattering: 9}
  outside_index: 1
  sources:
    - {region: {cylinder: {center: [0, 0, 0.1], axis: [0, 0, 1], radius: 0.2, length: 0.01}}, direction: [0, 0, -1]}
  spacing: 0.025
run: [{photons: count}]
output: [{fields: fluence.pvd}]
view: {range: [-3, 1.5], camera: {azimuth: -20, elevation: 12}}
