# Water enters a sandstone that it wets, and drives out oil, in SI units. `second.volume` is the water in the pores, and
# x_max.second_flux shows when it breaks through. With --set angle=140 it fingers through the widest pores instead.
carom: 1
parameters: {voxel: 5e-6, side: 96*voxel, angle: 45, U: 0.01}

box: {size: [side + 8*voxel, side, side], origin: [-8*voxel, 0, 0], periodic: false}

walls:
  rock: {voxels: {file: rock.tif, spacing: voxel, solid: value > 127}, contact_angle: angle}
  x_min: {inflow: [U, 0, 0], second: true, ramp: "min(1, t/1e-4)"}
  x_max: {pressure: 0}

fluid:
  spacing: voxel
  density: 800
  kinematic_viscosity: 3e-6
  speed: 30*U
  second: {density: 998, kinematic_viscosity: 1e-6, surface_tension: 0.02, initial: x < 0}

run: [{time: 0.006}]

output:
  - {fields: flow.pvd, interval: 0.001}

view: {walls: hidden, color: pressure, colormap: viridis, camera: {azimuth: 40}}
