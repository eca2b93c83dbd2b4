# Molten sodium chloride: charged Lennard-Jones ions (Smith and Dang, J. Chem. Phys. 100, 3757).
# Units are Angstroms, atomic masses and elementary charges, with energies in kelvin. Try --set cells=50 on a GPU for a
# million ions.
carom: 1
parameters: {cells: 8, T: 1200, a: 6.5, fs: 1/1096.6875}

box: {size: [a*cells, a*cells, a*cells]}

types:
  Na: {mass: 22.99, charge: 1, diameter: 1.4}
  Cl: {mass: 35.45, charge: -1, diameter: 3.2}

particles:
  - {lattice: fcc, cells: [cells, cells, cells], type: Cl}
  - {random: 4*cells^3, type: Na}

forces:
  - {pair: coulomb, strength: 167100.96}
  - {pair: lj, between: [Na, Na], epsilon: 65.42, sigma: 2.35, cutoff: 10}
  - {pair: lj, between: [Cl, Cl], epsilon: 50.32, sigma: 4.40, cutoff: 10}
  - {mix: arithmetic}

dynamics: {method: minimize}

run:
  - {name: relax, steps: 100}
  - name: melt
    steps: 1000
    set: {dynamics: {method: verlet, dt: 4*fs, thermostat: {method: bussi, temperature: 2*T, tau: 50*fs}}}
  - {name: liquid, steps: 4000, set: {dynamics.thermostat.temperature: T}}

output:
  - {thermo: thermo.csv, every: 100}
  - {rdf: rdf.csv, between: [Na, Cl], every: 100, r_max: 12, stage: liquid}    # shells of unlike and like ions alternate
