# SPC/E water (Berendsen, Grigera and Straatsma, J. Phys. Chem. 91, 6269) as rigid bodies, at 300 K and 1 bar. The mean
# volume gives a density of 0.998 g/cm^3, which is 29.98 cubic Angstroms a molecule. Units are Angstroms, atomic masses
# and elementary charges, with energies in kelvin. Try --set count=100000 on a GPU.
carom: 1
parameters: {count: 1000, T: 300, side: (30*count)^(1/3), half: 109.47/2*pi/180, fs: 1/1096.6875, bar: 7.242971e-3}

box: {size: [side, side, side]}

types:
  O: {mass: 15.9994, charge: -0.8476, diameter: 2.4}
  H: {mass: 1.008, charge: 0.4238, diameter: 1.2}

particles:
  - molecules: count
    template:
      types: [O, H, H]
      positions: [[0, 0, 0], [sin(half), cos(half), 0], [-sin(half), cos(half), 0]]
    rigid: true
    arrange: lattice

forces:
  - {pair: lj, between: [O, O], epsilon: 78.1974, sigma: 3.165558, cutoff: 9, tail: true}
  - {pair: coulomb, strength: 167100.96}

dynamics: {method: minimize}

run:
  - {name: relax, steps: 50}
  - name: warm
    steps: 1000
    set: {dynamics: {method: verlet, dt: 2*fs, thermostat: {method: bussi, temperature: T, tau: 100*fs}}}
  - {name: liquid, steps: 10000, set: {dynamics.barostat: {pressure: 1*bar, tau: 1000*fs}}}

output:
  - {thermo: thermo.csv, every: 100}
  - {rdf: rdf.csv, between: [O, O], every: 100, r_max: 10, stage: liquid}
