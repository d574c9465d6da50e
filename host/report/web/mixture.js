// Figures of a fitted mixture over its data: densities, memberships, sampled labels and scatter plots.

/** A column's axis. Counts sit at whole numbers. */
const columnAxis = (column) => ({ label: column.name, domain: column.range, whole: column.discrete, log: column.log });

/** Few enough counts are drawn as dots, which shows that nothing lies between them. */
const dotted = (column) => column.discrete && column.x.length <= 60;

const curveOf = (column) => (column.discrete ? d3.curveLinear : d3.curveMonotoneX);

/** Bars are hollow, so that the only shading is the model's. */
const DATA_BARS = { fill: "none", stroke: "#8b949e", "stroke-width": 0.8 };
const NUMBER = { "font-weight": "bold", "font-size": 13 };

/** Each component's part of the density, numbered at its peak so that colour is not the only guide. */
function componentMarks(column, components, ceiling) {
  const peaks = components.map((curve, k) => ({
    k,
    at: column.x[curve.indexOf(d3.max(curve))],
    height: Math.min(d3.max(curve), ceiling),
  }));
  const along = scaleOf(column, column.range, [0, 1]);
  const placed = [];
  const clear = (a, b) => Math.abs(along(a.at) - along(b.at)) > 1 / 40 || Math.abs(a.height - b.height) > ceiling / 14;
  for (const peak of sortedBy(peaks, (p) => -p.height)) {
    if (components.length > 1 && peak.height > 0 && placed.every((other) => clear(peak, other))) placed.push(peak);
  }
  return [
    components.map((curve, k) => [
      band(column.x, 0, curve, { fill: colourOf(k), "fill-opacity": 0.25 }),
      line(column.x, curve, { ...strokeOf(k), "stroke-width": 2 }, curveOf(column)),
    ]),
    placed.map(({ k, at, height }) => label(at, height, k, { dy: height > ceiling / 4 ? 30 : -6, ...NUMBER })),
  ];
}

/** A spike of density far above every bar is cut off, lest it flatten them. */
const ceilingOf = (column, curves) =>
  Math.min(1.05 * d3.max([...column.heights, ...curves.flat()]), 2.5 * d3.max(column.heights) || Infinity);

function densityPanel(column, extra) {
  const { x, density, components } = column;
  const ceiling = ceilingOf(column, [density.q95]);
  return {
    note: column.outside > 0 && `${percent(column.outside)} of the data lie outside the bars`,
    x: columnAxis(column),
    y: {
      label: column.discrete ? "probability" : column.log ? "density of the logarithm" : "density",
      domain: [0, ceiling],
    },
    marks: [
      bars(column.edges, column.heights, DATA_BARS),
      band(x, density.q5, density.q95, { fill: INK, "fill-opacity": 0.15 }),
      components.length > 1 && componentMarks(column, components, ceiling),
      line(x, density.mean, { "stroke-width": 1.3 }, curveOf(column)),
      dotted(column) && dots(x, density.mean, INK, 5),
      extra,
    ],
  };
}

const componentLegend = (k) => (k > 1 && k <= 2 * PALETTE.length ? componentKeys(d3.range(k)) : []);
const columnLayout = (columns, height) => (columns.length > 1 ? { columns: 2, height: 0.65 * height } : { height });
const columnSelection = (mixture) =>
  mixture.columns.length < mixture.all_columns
    ? ` (the first ${mixture.columns.length} of ${mixture.all_columns} columns)`
    : "";

/** An overlay has a `key` for the legend, and `marksOf` a column's place. */
const NO_OVERLAY = { marksOf: () => [] };

function densityFigure(mixture, overlay = NO_OVERLAY) {
  figure({
    id: "density",
    title: `The data and the fitted mixture${columnSelection(mixture)}`,
    caption: `The black line${mixture.k > 1 ? ", the sum of the coloured components," : ""} should follow the bars up to their noise; its band shows how well the data pin it down.`,
    legend: [
      { text: "data", box: DATA_BARS },
      { text: "mixture, with 90% band", line: { "stroke-width": 1.3 }, box: { fill: INK, "fill-opacity": 0.15 } },
      ...componentLegend(mixture.k),
      overlay.key,
    ],
    panels: mixture.columns.map((column, place) => densityPanel(column, overlay.marksOf(place))),
    ...columnLayout(mixture.columns, 310),
  });
}

function membershipPanel(column, extra) {
  const marksOf = ({ mean, q5, q95 }, k) => [
    q5 && band(column.x, q5, q95, { fill: colourOf(k) }),
    line(column.x, mean, { ...strokeOf(k), "stroke-width": 2 }, curveOf(column)),
    dotted(column) && dots(column.x, mean, colourOf(k), 6),
  ];
  // A component is numbered in the middle of the stretch where it is near its highest.
  const numberOf = ({ mean }, k) => {
    const high = column.x.filter((_, i) => mean[i] >= 0.97 * d3.max(mean));
    return d3.max(mean) > 0.3 && label(high[high.length >> 1], d3.max(mean), k, { dy: 16, ...NUMBER });
  };
  return {
    x: columnAxis(column),
    y: { label: "probability", domain: [0, 1] },
    marks: [column.membership.map(marksOf), column.membership.map(numberOf), extra],
  };
}

function membershipFigure(mixture, overlay = NO_OVERLAY) {
  const alone = mixture.all_columns > 1 ? ", judged by that column alone" : "";
  const bands = mixture.columns[0].membership[0].q5 ? ", with a 90% band" : "";
  figure({
    id: "membership",
    title: "Membership against value",
    caption: `Each line is the probability that a value came from that component${alone}${bands}; where lines cross, a point could belong to either.`,
    legend: [...componentLegend(mixture.k), overlay.key],
    panels: mixture.columns.map((column, place) => membershipPanel(column, overlay.marksOf(place))),
    ...columnLayout(mixture.columns, 220),
  });
}

function labelsFigure({ k, labels, sorted, observations, columns: [first] }) {
  const count = sorted.length;
  const places = [...new Set(evenEdges(0, count - 1, 10).map(Math.round))];
  const spread = first.discrete ? 100 : 3 * (sorted[Math.floor(0.9 * count)] - sorted[Math.floor(0.1 * count)]);
  const valueAt = (place) => toResolution(sorted[place], spread);
  figure({
    id: "labels",
    title: "Sampled labels",
    caption:
      "Each row assigns the observations to components under one posterior draw: solid colour is a sure assignment, and speckle an uncertain one.",
    legend: k <= PALETTE.length ? swatches(d3.range(k).map((i) => [colourOf(i), `component ${i}`])) : [],
    height: 170,
    panels: [
      {
        note: k > PALETTE.length && `colours repeat every ${PALETTE.length} components`,
        x: {
          label: `${count < observations ? `${count} of ` : ""}${counted(observations, "observation")}, sorted by ${first.name}`,
          domain: [-0.5, count - 0.5],
          ticks: places,
          format: valueAt,
        },
        y: { label: "draw", domain: [0, labels.length], whole: true },
        marks: cells(evenEdges(-0.5, count - 0.5, count), d3.range(labels.length + 1), (i, draw) =>
          colourOf(labels[draw][i]),
        ),
      },
    ],
  });
}

/** The curve that holds 90% of a bivariate normal: its radius is sqrt(-2 log 0.1) standard deviations. */
function ellipse({ mu, sigma, corr }, i, j, k) {
  const radius = Math.sqrt(-2 * Math.log(0.1));
  const lag = Math.acos(corr[i][j]);
  const angles = evenEdges(0, 2 * Math.PI, 72);
  const xs = angles.map((angle) => mu[i] + radius * sigma[i] * Math.cos(angle));
  const ys = angles.map((angle) => mu[j] + radius * sigma[j] * Math.cos(angle - lag));
  return [line(xs, ys, { ...strokeOf(k), "stroke-width": 2 }), label(mu[i], mu[j], k, { dy: 4, ...NUMBER })];
}

/** `points` has `values` by column and a `label` for each. */
function scatterFigure({ k, columns, ellipses }, points, title) {
  const marksOf = (i, j) => [
    d3.range(k).map((component) => {
      const own = (values) => values.filter((_, row) => points.label[row] === component);
      return dots(own(points.values[i]), own(points.values[j]), colourOf(component), 4.5, 0.7);
    }),
    ellipses.map((shape, component) => ellipse(shape, i, j, component)),
  ];
  figure({
    id: "scatter",
    title,
    caption: `Each dot has the colour of its likeliest component${ellipses.length ? ", and each ellipse holds 90% of a component at its posterior means" : ""}.`,
    legend: componentLegend(k),
    ...triangle(columns.slice(0, 5), columnAxis, marksOf),
  });
}
