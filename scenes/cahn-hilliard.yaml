# A quenched mixture separates, and its domains coarsen as the cube root of the time. The total of c never changes, and
# the free energy only falls.
carom: 1
parameters: {mean: 0, n: 256}
box: {size: [n, n]}
grid:
  spacing: 1
  define: {mu: c^3 - c - laplacian(c)}
  fields:
    c: {initial: "mean + 0.05*normal()", rate: laplacian(mu)}
  observe: {free_energy: (c^2 - 1)^2/4 - c*laplacian(c)/2}
run: [{time: 300}]
view: {colormap: coolwarm, range: [-1, 1]}
