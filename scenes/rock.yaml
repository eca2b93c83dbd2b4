# The permeability of a rock, from a stack of images, in SI units: it is the last `permeability` in thermo.csv.
# rock.tif is a model of sandstone. To use a scan, give its file, its voxels and the grey that divides grain from pore.
carom: 1
parameters: {voxel: 5e-6, side: 96*voxel}

box: {size: [side, side, side], periodic: false}

walls:
  rock: {voxels: {file: rock.tif, spacing: voxel, solid: value > 127}}
  x_min: {pressure: 1}
  x_max: {pressure: 0}

fluid: {spacing: voxel, density: 998, kinematic_viscosity: 1.004e-6, speed: 1e-3}

run: [{time: 1, until: {steady: 1e-4}}]

output:
  - {fields: flow.pvd}

view: {scale_bar: {length: 1e-4, label: 100 µm}, camera: {azimuth: -25, elevation: 15}}
