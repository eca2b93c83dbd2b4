# Colloids with a short, deep attraction diffuse, stick, and arrest in a network.
carom: 1
parameters: {count: 2000, phi: 0.15, side: (count*pi/6/phi)^(1/3)}

box: {size: [side, side, side]}

particles:
  - {random: count}

forces:
  - {pair: morse, depth: 8, alpha: 15, r0: 1, cutoff: 1.5, shift: energy}

# A colloid diffuses by its own diameter in a time of 1/6.
dynamics: {method: brownian, dt: 1e-5, temperature: 1, drag: 1}

run:
  - {name: stick, time: 2}
  - {name: arrested, time: 0.5}

output:
  - {rdf: rdf.csv, r_max: 4, bins: 200, interval: 0.01, stage: arrested}
  - {msd: msd.csv, interval: 0.001, stage: arrested, remove_drift: true}
  - {trajectory: gel.gsd, interval: 0.25}

view: {color: z, colormap: viridis}
