// What a panel is made of. A mark has the values `xs` and `ys` that the axes must cover, and draws itself given the
// scales. A style is a set of SVG attributes.

function styled(selection, style) {
  for (const [name, value] of Object.entries(style)) selection.attr(name, value);
  return selection;
}

/** A mark that is one path, traced in pixels by `trace(pen, x, y)`. One path for thousands of shapes keeps pages light. */
function pathMark(xs, ys, style, trace) {
  const draw = (group, x, y) => {
    const pen = d3.path();
    trace(pen, x, y);
    styled(group.append("path"), style).attr("d", pen.toString().replace(/(\.\d\d)\d+(?![\de])/g, "$1"));
  };
  return { xs, ys, draw };
}

const LINE = { fill: "none", stroke: INK, "stroke-width": 1.6, "stroke-linejoin": "round" };
const DASHED = { stroke: MUTED, "stroke-width": 1, "stroke-dasharray": "4 3" };

/** Broken where a value is missing. */
function line(xs, ys, style = {}, curve = d3.curveLinear) {
  return pathMark(xs, ys, { ...LINE, ...style }, (pen, x, y) => {
    const defined = (_, i) => finite(xs[i]) && finite(ys[i]);
    d3
      .line()
      .context(pen)
      .curve(curve)
      .defined(defined)
      .x((_, i) => x(xs[i]))
      .y((_, i) => y(ys[i]))(xs);
  });
}

/** `lows` may be one number. */
function band(xs, lows, highs, style) {
  const low = (i) => (Array.isArray(lows) ? lows[i] : lows);
  return pathMark(xs, highs.concat(lows), { "fill-opacity": 0.22, ...style }, (pen, x, y) => {
    const defined = (_, i) => finite(low(i)) && finite(highs[i]);
    d3
      .area()
      .context(pen)
      .defined(defined)
      .x((_, i) => x(xs[i]))
      .y0((_, i) => y(low(i)))
      .y1((_, i) => y(highs[i]))(xs);
  });
}

/** A mark of shapes that are each given as [x0, y0, x1, y1]. */
function cornerMark(shapes, style, trace) {
  const whole = shapes.filter((shape) => shape.every(finite));
  const along = (axis) => whole.flatMap((shape) => [shape[axis], shape[axis + 2]]);
  return pathMark(along(0), along(1), style, (pen, x, y) => {
    for (const [x0, y0, x1, y1] of whole) trace(pen, x(x0), y(y0), x(x1), y(y1));
  });
}

const boxes = (shapes, style) => cornerMark(shapes, style, (pen, x0, y0, x1, y1) => pen.rect(x0, y0, x1 - x0, y1 - y0));

const segments = (shapes, style) =>
  cornerMark(shapes, { ...LINE, ...style }, (pen, x0, y0, x1, y1) => {
    pen.moveTo(x0, y0);
    pen.lineTo(x1, y1);
  });

function bars(edges, heights, style = {}) {
  const shapes = heights.map((height, i) => [edges[i], 0, edges[i + 1], height]);
  return boxes(shapes, { fill: PALE, stroke: "#fff", "stroke-width": 0.5, ...style });
}

/** Each dot is a stroke of no length with round ends. */
function dots(xs, ys, colour, size = 7, opacity = 1) {
  const style = { stroke: colour, "stroke-width": size, "stroke-opacity": opacity, "stroke-linecap": "round" };
  return segments(
    xs.map((x, i) => [x, ys[i], x, ys[i]]),
    style,
  );
}

/** A dot with a white middle. */
const rings = (xs, ys, colour, size = 9) => [dots(xs, ys, colour, size), dots(xs, ys, "#fff", size - 4)];

/** A heat map, as one mark for each colour that `colourAt(column, row)` gives. */
function cells(xEdges, yEdges, colourAt) {
  const byColour = new Map();
  for (let row = 0; row + 1 < yEdges.length; ++row) {
    for (let from = 0, to = 0; from + 1 < xEdges.length; from = to) {
      const colour = colourAt(from, row);
      while (to + 1 < xEdges.length && colourAt(to, row) === colour) ++to;
      if (!byColour.has(colour)) byColour.set(colour, []);
      byColour.get(colour).push([xEdges[from], yEdges[row], xEdges[to], yEdges[row + 1]]);
    }
  }
  return [...byColour].map(([fill, shapes]) => boxes(shapes, { fill, "shape-rendering": "crispEdges" }));
}

const across = (at, style = DASHED) =>
  pathMark([], [at], style, (pen, x, y) => x.range().forEach((end, i) => pen[i ? "lineTo" : "moveTo"](end, y(at))));

const upright = (at, style = DASHED) =>
  pathMark([at], [], style, (pen, x, y) => y.range().forEach((end, i) => pen[i ? "lineTo" : "moveTo"](x(at), end)));

/** The panel's whole height between two values. */
const shade = (from, to, fill = "#eef1f4") =>
  pathMark([], [], { fill }, (pen, x, y) => pen.rect(x(from), 0, x(to) - x(from), d3.max(y.range())));

/** Short ticks along the floor of the panel. */
const rug = (xs) =>
  pathMark([], [], { stroke: INK, "stroke-opacity": 0.4 }, (pen, x, y) => {
    for (const at of xs) {
      pen.moveTo(x(at), y.range()[0]);
      pen.lineTo(x(at), y.range()[0] - 7);
    }
  });

/** Words at a point, with a halo that keeps them legible over lines. */
function label(atX, atY, text, style = {}) {
  const halo = { fill: INK, stroke: "#fff", "stroke-width": 3, "paint-order": "stroke", "text-anchor": "middle" };
  const draw = (group, x, y) =>
    styled(group.append("text"), { x: x(atX), y: y(atY), ...halo, "stroke-linejoin": "round", ...style }).text(text);
  return { xs: [], ys: [], draw, unclipped: true };
}

/** Horizontal bars, one for each of an axis's `names`, with their figures at their ends. */
function rowBars(values, format, fill = BLUE) {
  const shapes = values.map((value, row) => [0, row - 0.34, value, row + 0.34]);
  const beside = { "text-anchor": "start", dx: 5, dy: 4 };
  return [boxes(shapes, { fill }), values.map((value, row) => label(value || 0, row, format(value), beside))];
}
