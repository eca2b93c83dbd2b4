# A shear wave decays in a periodic box, with the cell and the step as units. Its kinetic energy falls as
# exp(-2 viscosity (kx^2 + ky^2 + kz^2) t). `carom bench` times this scene.
carom: 1
parameters:
  nx: 128
  ny: 128
  nz: 128
  kx: 2*pi*ceil(nx/128)/nx
  ky: 2*pi*ceil(ny/128)/ny
  kz: 2*pi*ceil(nz/128)/nz
box: {size: [nx, ny, nz]}
fluid:
  spacing: 1
  kinematic_viscosity: 0.01
  dt: 1
  velocity: [0.05*sin(kx*x + ky*y + kz*z), -0.05*kx/ky*sin(kx*x + ky*y + kz*z), 0]
run: [{steps: 1000}]
view: {color: velocity_x, streamlines: false}
