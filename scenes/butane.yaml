# Liquid butane in the united-atom model TraPPE (Martin and Siepmann, J. Phys. Chem. B 102, 2569), with springs for its
# bonds. About two thirds of the molecules are trans. Units are Angstroms and atomic masses, with energies in kelvin.
carom: 1
parameters: {count: 500, T: 295, side: (168*count)^(1/3), fs: 1/1096.6875}

box: {size: [side, side, side]}

types:
  CH3: {mass: 15.035, diameter: 3}
  CH2: {mass: 14.027, diameter: 3}

particles:
  - {chains: count, sequence: [[CH3, 1], [CH2, 2], [CH3, 1]], bond_length: 1.54, temperature: T}

forces:
  - {pair: lj, between: [CH3, CH3], epsilon: 98, sigma: 3.75, cutoff: 14, tail: true, exclude: [bonds, angles, dihedrals]}
  - {pair: lj, between: [CH2, CH2], epsilon: 46, sigma: 3.95, cutoff: 14, tail: true, exclude: [bonds, angles, dihedrals]}
  - {mix: arithmetic}
  - {bond: harmonic, k: 2.7e5, r0: 1.54}
  - {angle: harmonic, k: 62500, theta0: 114}
  - {dihedral: periodic, k: 355.03, n: 1}
  - {dihedral: periodic, k: -68.19, n: 2, phase: 180}
  - {dihedral: periodic, k: 791.32, n: 3}

dynamics: {method: minimize}

run:
  - {name: part, steps: 300}
  - name: liquid
    steps: 10000
    set: {dynamics: {method: verlet, dt: 2*fs, thermostat: {method: langevin, temperature: T, tau: 1000*fs}}}

output:
  - {thermo: thermo.csv, every: 100}
  - {trajectory: butane.gsd, every: 1000}

view: {color: molecule, bonds: false}
