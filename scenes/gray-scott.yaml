# Gray and Scott's reaction: a few seeds grow into a coral of stripes. With feed=0.03 and kill=0.062 they are spots that
# divide (Pearson, Science 261, 189, 1993).
carom: 1
parameters: {feed: 0.055, kill: 0.062, n: 384}
box: {size: [n, n]}
grid:
  spacing: 1
  define: {seed: "sin(x/17 + 1)*sin(y/23 + x/41) > 0.97", turnover: u*v^2}
  fields:
    u: {initial: 1 - seed/2, rate: 0.16*laplacian(u) - turnover + feed*(1 - u)}
    v: {initial: "seed*(0.25 + 0.05*random())", rate: 0.08*laplacian(v) + turnover - (feed + kill)*v}
  method: euler
  dt: 1
run: [{time: 8000}]
view: {color: v, colormap: inferno}
