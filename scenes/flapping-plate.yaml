# A plate heaves and pitches in a stream as a fish's tail does, and sheds a reversed vortex street. Where the mean of
# plate.force_x is negative, it makes thrust. The Strouhal number is the beat's frequency times its width, over the speed.
carom: 1
parameters: {strouhal: 0.4, heave: 0.5, pitch: 0.4, reynolds: 500, omega: pi*strouhal/heave}

box: {size: [10, 5], origin: [-2, -2.5], periodic: false}

walls:
  x_min: {inflow: [1, 0]}
  x_max: {pressure: 0}
  y_min: {slip: true}
  y_max: {slip: true}
  plate:
    capsule: {from: [-0.21, 0], to: [0.71, 0], radius: 0.04}
    pivot: [0, 0]
    displacement: [0, heave*cos(omega*t)]
    angular_velocity: pitch*omega*cos(omega*t)

fluid: {spacing: 1/100, kinematic_viscosity: 1/reynolds, speed: 3.5, velocity: [1, 0]}

run: [{time: 12}]

output:
  - {thermo: thermo.csv, interval: 0.02}
  - {fields: flow.pvd, interval: 1}

view: {range: [-15, 15]}
