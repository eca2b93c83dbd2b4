# Active Brownian disks that only repel gather into dense drops: motility-induced phase separation. With --set peclet=20
# they stay mixed.
carom: 1
parameters: {peclet: 150, count: 6000, phi: 0.5, side: sqrt(count*pi/4/phi), speed: 24}

box: {size: [side, side]}

particles:
  - {random: count}

forces:
  - {pair: wca, epsilon: 1, sigma: 1}
  - {active: {force: speed, rotational_diffusivity: 3*speed/peclet}}

dynamics: {method: brownian, dt: 1e-4, drag: 1, temperature: speed/peclet}

run:
  - {time: 20}

output:
  - {clusters: clusters.csv, cutoff: 1.1, interval: 0.2}
  - {trajectory: swimmers.xyz, with: [cluster]}

view: {color: order, colormap: viridis, range: [0, 1], orientations: true}
