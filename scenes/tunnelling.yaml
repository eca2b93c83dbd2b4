# A wave packet meets a barrier that is higher than its energy, and a part of it passes.
carom: 1
parameters: {k: 2, height: 2.5, width: 1}
box: {size: [200], origin: -100}
grid:
  cells: [2000]
  fields:
    psi:
      initial: exp(-(x + 40)^2/144)/(72*pi)^0.25
      phase: k*x
      schrodinger: {mass: 1, hbar: 1, potential: height*(abs(x) < width/2)}
  observe: {passed: abs2(psi)*(x > 0)}
run: [{time: 40}]
view: {range: [0, 0.12]}
