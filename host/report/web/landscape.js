// The report of a landscape: prior and posterior side by side, as contours and as surfaces.

const LEVELS = [0.01, 0.1, 0.25, 0.5, 0.75, 0.9];
const heightColour = (share) => d3.interpolateYlGnBu(0.08 + 0.8 * share);

/** Densities as shares of their peak. Where one has no finite limit, it is drawn at the peak. */
function relative({ density }) {
  const peak = d3.max(density) || 1;
  return density.map((value) => (finite(value) ? value / peak : 1));
}

function contourMarks(xs, ys, shares) {
  // The library puts grid point i at i + 0.5.
  const along = (values) => d3.scaleLinear([0.5, values.length - 0.5], d3.extent(values));
  const [xAt, yAt] = [along(xs), along(ys)];
  return d3.contours().size([xs.length, ys.length]).thresholds(LEVELS)(shares).map(({ value, coordinates }) =>
    pathMark([], [], { fill: heightColour(value), "fill-rule": "evenodd", stroke: INK, "stroke-width": 0.4 }, (pen, x, y) => {
      for (const ring of coordinates.flat()) {
        ring.forEach(([i, j], place) => pen[place ? "lineTo" : "moveTo"](x(xAt(i)), y(yAt(j))));
        pen.closePath();
      }
    }));
}

/** A surface seen from the corner where both axes are least, painted from the back. */
function surfaceMarks({ x, y }, shares) {
  const project = (u, v, height) => [0.56 * u - 0.44 * v, 0.2 * u + 0.26 * v + 0.55 * height];
  const mesh = (axis) => [...new Set(evenEdges(0, axis.values.length - 1, 50).map(Math.round))];
  const [lastX, lastY] = [x.values.length - 1, y.values.length - 1];
  const share = ([i, j]) => shares[j * x.values.length + i];
  const facet = (corners) => {
    const style = { fill: heightColour(d3.mean(corners, share)), stroke: INK, "stroke-width": 0.2, "stroke-opacity": 0.6 };
    return pathMark([], [], style, (pen, toX, toY) => {
      corners.forEach((corner, place) => {
        const [px, py] = project(corner[0] / lastX, corner[1] / lastY, share(corner));
        pen[place ? "lineTo" : "moveTo"](toX(px), toY(py));
      });
      pen.closePath();
    });
  };
  const backToFront = (axis) => d3.pairs(mesh(axis)).reverse();
  const facets = d3.cross(backToFront(y), backToFront(x), ([j, up], [i, on]) => facet([[i, j], [on, j], [on, up], [i, up]]));
  const edge = (axis, at, side) => {
    const domain = d3.extent(axis.values);
    const style = { fill: MUTED, "text-anchor": side > 0 ? "start" : "end" };
    const tick = ([value, text]) => {
      const point = at((value - domain[0]) / (domain[1] - domain[0]));
      return [dots([point[0]], [point[1]], MUTED, 3), label(...point, text, { ...style, dx: 4 * side, dy: 13, "font-size": 11 })];
    };
    return [segments([[...at(0), ...at(1)]], { stroke: MUTED, "stroke-width": 1 }), ticksOf({}, domain, 260, false).map(tick), label(...at(0.55), axis.name, { ...style, dx: 18 * side, dy: 36 })];
  };
  return [facets, edge(x, (u) => project(u, 0, 0), 1), edge(y, (v) => project(0, v, 0), -1)];
}

reports.landscape = (landscape) => {
  const { x, y } = landscape;
  const sides = [["prior", landscape.prior], [`posterior, after ${counted(landscape.observations, "observation")}`, landscape.posterior]];
  const axisOf = ({ name, values }) => ({ label: name, domain: d3.extent(values) });
  heading("Before and after the data");
  figure({
    id: "contours",
    title: "Contours",
    caption: "Darker is more probable, relative to each panel's own peak; the change from left to right is what the data taught.",
    legend: swatches(LEVELS.map((level) => [heightColour(level), `over ${percent(level)} of peak`])),
    columns: 2,
    height: 380,
    panels: sides.map(([title, surface]) => ({
      title,
      note: `peak ${d3.format(".3~g")(d3.max(surface.density) || 0)}`,
      x: axisOf(x),
      y: axisOf(y),
      marks: contourMarks(x.values, y.values, relative(surface)),
    })),
  });
  figure({
    id: "surfaces",
    title: "Surfaces",
    caption: "Height is density, scaled to each panel's own peak: this is the hill that the chains climb and then explore.",
    columns: 2,
    height: 340,
    panels: sides.map(([title, surface]) => ({
      title,
      x: { hidden: true, domain: [-0.52, 0.64] },
      y: { hidden: true, domain: [-0.05, 1.02] },
      marks: surfaceMarks(landscape, relative(surface)),
    })),
  });
};
