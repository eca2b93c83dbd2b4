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
  - {lattice: fcc, cells: [cells, cells, cells], type: Cl, temperature: 2*T}
  - {random: 4*cells^3, type: Na, temperature: 2*T}

forces:
  - {pair: coulomb, strength: 167100.96}
  - {pair: lj, between: [Na, Na], epsilon: 65.42, sigma: 2.35, cutoff: 10}
  - {pair: lj, between: [Cl, Cl], epsilon: 50.32, sigma: 4.40, cutoff: 10}
  - {mix: arithmetic}

dynamics:
  method: verlet
  dt: 4*fs
  max_force: 2e4
  thermostat: {method: langevin, temperature: 2*T, tau: 100*fs}

run:
  - {name: melt, steps: 1000}
  - name: liquid
    steps: 4000
    set: {dynamics.max_force: null, dynamics.thermostat: {method: bussi, temperature: T, tau: 200*fs}}

output:
  - {thermo: thermo.csv, every: 100}
  - {rdf: rdf.csv, between: [Na, Cl], every: 100, r_max: 12, stage: liquid}    # shells of unlike and like ions alternate
