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
  return d3
    .contours()
    .size([xs.length, ys.length])
    .thresholds(LEVELS)(shares)
    .map(({ value, coordinates }) =>
      pathMark(
        [],
        [],
        { fill: heightColour(value), "fill-rule": "evenodd", stroke: INK, "stroke-width": 0.4 },
        (pen, x, y) => {
          for (const ring of coordinates.flat()) {
            ring.forEach(([i, j], place) => pen[place ? "lineTo" : "moveTo"](x(xAt(i)), y(yAt(j))));
            pen.closePath();
          }
        },
      ),
    );
}

/** A place in the unit cube on the page. The corner (0, 0) is nearest. */
const project = (u, v, height) => [0.56 * u - 0.44 * v, 0.24 * u + 0.3 * v + 0.45 * height];

function polygon(corners, style) {
  return pathMark([], [], style, (pen, x, y) => {
    corners.forEach(([px, py], place) => pen[place ? "lineTo" : "moveTo"](x(px), y(py)));
    pen.closePath();
  });
}

/** An axis along a front edge of the floor. `at` places a share of the way along it, and `side` is 1 or -1. */
function floorAxis({ name, values }, at, side) {
  const [near, far] = [values[0], values[values.length - 1]];
  const style = { fill: MUTED, "text-anchor": side > 0 ? "start" : "end" };
  const tick = ([value, text]) => {
    const point = at((value - near) / (far - near));
    return [
      dots([point[0]], [point[1]], MUTED, 3),
      label(...point, text, { ...style, dx: 4 * side, dy: 13, "font-size": 11 }),
    ];
  };
  return [
    ticksOf({}, d3.extent(values), 300, false).map(tick),
    label(...at(0.6), name, { ...style, dx: 18 * side, dy: 36 }),
  ];
}

/** A solid on the grid, painted from the back. An axis that is `turned` has its greatest value nearest. */
function surfaceMarks(axes, turned, shares) {
  const [x, y] = axes.map(({ name, values }, i) => ({ name, values: turned[i] ? [...values].reverse() : values }));
  const last = axes.map((axis) => axis.values.length - 1);
  const index = (place, axis) => (turned[axis] ? last[axis] - place : place);
  const share = ([i, j]) => shares[index(j, 1) * x.values.length + index(i, 0)];
  const top = (point) => project(point[0] / last[0], point[1] / last[1], share(point));
  const [xs, ys] = last.map((end) => [...new Set(evenEdges(0, end, 50).map(Math.round))]);
  const facet = ([j, up], [i, on]) => {
    const corners = [
      [i, j],
      [on, j],
      [on, up],
      [i, up],
    ];
    return polygon(corners.map(top), {
      fill: heightColour(d3.mean(corners, share)),
      stroke: INK,
      "stroke-width": 0.15,
    });
  };
  const wall = (rim, end, fill) =>
    polygon([...rim.map(top), end, project(0, 0, 0)], { fill, stroke: MUTED, "stroke-width": 0.6 });
  return [
    d3.cross(d3.pairs(ys).reverse(), d3.pairs(xs).reverse(), facet),
    wall(
      xs.map((i) => [i, 0]),
      project(1, 0, 0),
      "#eef1f4",
    ),
    wall(
      ys.map((j) => [0, j]),
      project(0, 1, 0),
      PALE,
    ),
    floorAxis(x, (u) => project(u, 0, 0), 1),
    floorAxis(y, (v) => project(0, v, 0), -1),
  ];
}

/** For each axis, whether the surfaces are highest at its low end, which then belongs at the back. */
function turnsFor({ x, y, prior, posterior }) {
  const width = x.values.length;
  const lean = (offset) =>
    d3.sum(
      [prior, posterior].map(relative),
      (shares) => d3.sum(shares, (share, i) => share * offset(i)) / shares.length,
    );
  return [
    lean((i) => (i % width) / (width - 1) - 0.5) < -1e-6,
    lean((i) => Math.floor(i / width) / (y.values.length - 1) - 0.5) < -1e-6,
  ];
}

reports.landscape = (landscape) => {
  const { x, y } = landscape;
  const sides = [
    ["prior", landscape.prior],
    [`posterior, after ${counted(landscape.observations, "observation")}`, landscape.posterior],
  ];
  const axisOf = ({ name, values }) => ({ label: name, domain: d3.extent(values) });
  heading("Before and after the data");
  figure({
    id: "contours",
    title: "Contours",
    caption:
      "Darker is more probable, relative to each panel's own peak; the change from left to right is what the data taught.",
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
    caption:
      "Height is density, scaled to each panel's own peak: this is the hill that the chains climb and then explore.",
    columns: 2,
    height: 340,
    panels: sides.map(([title, surface]) => ({
      title,
      x: { hidden: true, domain: [-0.52, 0.64] },
      y: { hidden: true, domain: [-0.05, 1.02] },
      marks: surfaceMarks([x, y], turnsFor(landscape), relative(surface)),
    })),
  });
};
