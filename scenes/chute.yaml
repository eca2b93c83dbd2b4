# The standard benchmark of grains: a deep layer flows down a rough slope (Silbert et al., Phys. Rev. E 64, 051302).
# It has 40 layers of width^2 grains: try --set width=160 on a GPU for a million. profile.csv has Bagnold's velocities.
carom: 1
parameters: {width: 16, slope: 26*pi/180}

box: {size: [width, width, 60], periodic: [true, true, false]}
types: {grain: {}, base: {fixed: true}}

particles:
  - {random: round(0.5*width^2), type: base, region: {block: {min: [0, 0, 0.5], max: [width, width, 1]}}}
  - lattice: sc
    spacing: 1
    speed: 1
    velocity: ["12*(1 - max(0, 1 - z/40)^1.5)", 0, 0]
    region: {block: {min: [0, 0, 1.5], max: [width, width, 41.4]}}

forces:
  - {gravity: [sin(slope), 0, -cos(slope)]}
  - {contact: hertz, young: 2e5, poisson: 0.3, restitution: 0.88, friction: 0.5}

dynamics: {method: verlet, dt: 0.0004}

run:
  - {name: settle, time: 12}
  - {name: flow, time: 20}

output:
  - {thermo: thermo.csv, every: 100}
  - {profile: profile.csv, axis: z, bins: 60, type: grain, every: 100, stage: flow}

view: {color: velocity_x, colormap: plasma}
