# A flash in deep, clear ice, among strings of detectors, as in a neutrino telescope. A layer of dust lies below it.
# Lengths are in metres, and times in nanoseconds.
carom: 1
parameters: {count: 3e5}
box: {size: [400, 400, 400], origin: -200, periodic: false}
walls:
  near_string: {sphere: {center: [40, 0, -153], radius: 2}, repeat: {count: [19], step: [[0, 0, 17]]}}
  far_strings: {sphere: {center: [-125, -125, -153], radius: 2}, repeat: {count: [3, 3, 19], step: [125, 125, 17]}}
photons:
  medium: {absorption: 0.01, scattering: 0.4, anisotropy: 0.9, index: 1.35}
  regions:
    dust: {block: {min: [-200, -200, -110], max: [200, 200, -60]}, absorption: 0.04, scattering: 1.5}
  sources: [{position: [60, 0, 8]}]
  speed: 0.2998
  max_time: 4000
  cells: [80, 80, 80]
run: [{photons: count}]
output:
  - {hits: hits.csv, walls: [near_string, far_strings]}
  - {histogram: arrivals.csv, of: time, range: [0, 1500], bins: 50, walls: [near_string]}
view: {range: [-7, -2], volume: 25, background: black}
