# Water cools a steel plate with pins, which is heated from below, in SI units. T is the rise over the inlet's
# temperature. Conductivities and heat fluxes are divided by the water's heat capacity for each volume.
# Once it is steady, x_max.T_flux is what z_min takes in, and T.max is the hot spot.
carom: 1
parameters: {mm: 1e-3, capacity: 998*4182, water: 0.6, steel: 16, heat_flux: 1e5, U: 0.03}

box: {size: [6*mm, 2*mm, 1.5*mm], periodic: [false, true, false]}

walls:
  x_min: {inflow: [U, 0, 0]}
  x_max: {pressure: 0}
  z_min: {scalars: {T: {flux: heat_flux/capacity}}}
  sink:
    diffusivity: steel/capacity
    union:
      - block: {min: [0, -mm, 0], max: [6*mm, 3*mm, 0.25*mm]}
      - cylinder: {center: [1.25*mm, 0.5*mm, 0.65*mm], axis: [0, 0, 1], length: 1.2*mm, radius: 0.25*mm}
        repeat: {count: [2, 2], step: [2*mm, mm]}
      - cylinder: {center: [2.25*mm, 0, 0.65*mm], axis: [0, 0, 1], length: 1.2*mm, radius: 0.25*mm}
        repeat: {count: [2, 2], step: [2*mm, mm]}

fluid:
  spacing: 0.05*mm
  density: 998
  kinematic_viscosity: 1.004e-6
  speed: 3.5*U
  scalars:
    T: {diffusivity: water/capacity}

run: [{time: 100, until: {steady: 1e-3}}]

output:
  - {fields: flow.pvd}

view: {color: T, range: [0, 6], slice: {axis: z}, streamlines: false}
