# The ground state of a condensate in a turning trap, by imaginary time: its vortices settle into Abrikosov's lattice.
carom: 1
parameters: {rotation: 0.8, interaction: 800}
box: {size: [20, 20], origin: -10}
grid:
  cells: [128, 128]
  fields:
    psi:
      initial: "exp(-(x^2 + y^2)/30)*(1 + 0.3*normal())"
      phase: "20*atan2(y, x)"
      schrodinger:
        mass: 1
        hbar: 1
        potential: (x^2 + y^2)/2 + interaction*abs2(psi)
        rotation: rotation
        imaginary_time: true
  dt: 0.01
run: [{time: 60}]
view: {colormap: inferno}
