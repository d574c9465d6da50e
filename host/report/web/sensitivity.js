// The report of a study of starting values. Starts are coloured in the figures of time, and modes in the maps.

/** Steps are drawn one further on, so that step 0 has a place on a logarithmic axis. */
function stepAxis(checkpoints) {
  const last = checkpoints[checkpoints.length - 1];
  const ticks = [0, ...logTicks(1, Math.max(last, 2), 7).filter(Number.isInteger)].map((step) => step + 1);
  const axis = { label: "steps", log: true, domain: [1, last + 1], ticks, format: (value) => commas(value - 1) };
  return { axis, places: checkpoints.map((step) => step + 1) };
}

const startStyle = (place) => ({
  ...strokeOf(place),
  "stroke-width": 2.2,
  "stroke-dasharray": DASHES[place % DASHES.length],
});
const modeName = ({ trap, place }) => `${trap ? "trap" : "mode"} ${place}`;
const massText = (mass) => (mass > 0 && mass < 0.001 ? d3.format(".0e")(mass) : percent(mass));
const endColour = (modes, end) => colourOf(modes.findIndex((mode) => mode.place === end));
const endKeys = (modes) => [
  ...modes.map((mode, place) => ({
    text: `ends in ${modeName(mode)} (mass ${massText(mode.mass)})`,
    dot: colourOf(place),
  })),
  { text: "ends elsewhere", dot: MUTED },
];

function convergenceFigure({ starts, checkpoints, bias_limit: limit }) {
  const { axis, places } = stepAxis(checkpoints);
  figure({
    id: "convergence",
    title: "What each start costs",
    caption:
      "A good start is soon high on the left, where chains reach the posterior's bulk, and under the dashed limit on the right, where their mean is correct.",
    legend: starts.map((start, place) => ({ text: start.name, line: startStyle(place) })),
    columns: 2,
    panels: [
      {
        title: "share of chains converged",
        x: axis,
        y: { domain: [0, 1.02], format: d3.format(".0%") },
        marks: [
          across(0.5, { stroke: PALE }),
          starts.map((start, place) => line(places, start.share_converged, startStyle(place))),
        ],
      },
      {
        title: "largest bias, in posterior standard deviations",
        x: axis,
        y: { log: true },
        marks: [
          across(limit),
          starts.map((start, place) =>
            line(
              places,
              start.bias.map((bias) => bias && Math.max(bias, 0.003)),
              startStyle(place),
            ),
          ),
        ],
      },
    ],
  });
}

function sharesFigure({ starts, modes }) {
  const names = ["true mass", ...starts.map((start) => start.name)];
  const panelOf = (title, mass, shares, colour, place) => ({
    title,
    x: { domain: [0, 1.25], ticks: [0, 0.5, 1], format: d3.format(".0%") },
    y: { names, hidden: place % 4 > 0 },
    marks: [
      rowBars([mass], massText, INK),
      rowBars([null, ...shares], (share) => (share === null ? "" : percent(share)), colour),
      upright(mass),
    ],
  });
  const panels = modes.map((mode, place) =>
    panelOf(
      modeName(mode),
      mode.mass,
      starts.map((start) => start.mode_shares[mode.place]),
      colourOf(place),
      place,
    ),
  );
  const rest = starts.map((start) =>
    Math.max(0, +(1 - d3.sum(modes, (mode) => start.mode_shares[mode.place])).toFixed(9)),
  );
  if (d3.max(rest) > 0) panels.push(panelOf("elsewhere", 0, rest, MUTED, panels.length));
  figure({
    id: "shares",
    title: "Where chains end, beside the true mass",
    caption:
      "The share of chains that end in a mode measures its basin: only where it matches the black bar do those chains weigh the modes correctly.",
    columns: Math.max(2, Math.min(4, panels.length)),
    height: 22 * names.length,
    panels,
  });
}

/** Covers the posterior, `also` and the central `values`, so that a few wild ones do not shrink the rest. */
function planeAxis({ name, interval }, values, also) {
  const sorted = values.filter(finite).sort(d3.ascending);
  return {
    label: name,
    domain: domainOf({}, [d3.quantile(sorted, 0.02), d3.quantile(sorted, 0.98), ...interval, ...also]),
  };
}

const modeMarks = (modes) =>
  modes.map(({ at: [x, y], place }) => {
    const number = label(x, y, place, { dy: 4, stroke: null, "font-size": 11 });
    return [dots([x], [y], INK, 17), dots([x], [y], "#fff", 14), { ...number, unclipped: false }];
  });

function mapFigure({ starts, modes, plane }) {
  const spread = starts.filter((start) => start.origins.some((values) => d3.deviation(values) > 0));
  const panelOf = ({ name, origins, end_mode: ends }) => {
    // The rarest ends are drawn last and the commonest is paler, so that they show.
    const byEnd = sortedBy(
      groupsOf(d3.range(ends.length), (chain) => ends[chain]),
      ([, chains]) => -chains.length,
    );
    const dotsOf = ([end, chains], rank) =>
      dots(
        ...origins.map((values) => chains.map((chain) => values[chain])),
        endColour(modes, end),
        spread.length ? 4.5 : 24,
        rank ? 1 : 0.45,
      );
    const [x, y] = plane.map((axis, i) =>
      planeAxis(
        axis,
        origins[i],
        modes.map((mode) => mode.at[i]),
      ),
    );
    return { title: name, x, y, marks: [byEnd.map(dotsOf), modeMarks(modes)] };
  };
  figure({
    id: "map",
    title: "Where each start ends",
    caption:
      "Each dot is where a chain began, in the colour of where it ended; the numbered circles are the modes and traps themselves.",
    legend: endKeys(modes),
    columns: 2,
    height: 330,
    panels: (spread.length ? spread : starts).map(panelOf),
  });
}

function pathsFigure({ starts, modes, plane, threshold, checkpoints }) {
  const { axis, places } = stepAxis(checkpoints);
  const styleOf = (path) => ({ stroke: endColour(modes, path.end_mode), "stroke-width": 1, "stroke-opacity": 0.8 });
  const heights = starts.flatMap((start) => start.paths.flatMap((path) => path.lp));
  const top = d3.max(heights);
  // The depth below the highest density spans many powers of ten.
  const depth = (lp) => (finite(lp) ? -Math.log10(1 + top - lp) : null);
  const deepest = Math.min(-1.5, depth(d3.min(heights)));
  const depthTicks = d3.range(Math.floor(-deepest) + 1).map((power) => depth(top - (power ? 10 ** power : 0)));
  const depthAxis = {
    label: "log density below best",
    domain: [deepest, 0.1],
    ticks: depthTicks,
    format: (value) => compact(Math.round(10 ** -value - 1)),
  };
  const planePanel = ({ name, paths }) => ({
    title: name,
    x: planeAxis(
      plane[0],
      paths.flatMap((path) => path.x),
      paths.map((path) => path.x[0]),
    ),
    y: planeAxis(
      plane[1],
      paths.flatMap((path) => path.y),
      paths.map((path) => path.y[0]),
    ),
    marks: [
      paths.map((path) => [line(path.x, path.y, styleOf(path)), dots([path.x[0]], [path.y[0]], styleOf(path).stroke)]),
      modeMarks(modes),
    ],
  });
  const timePanel = ({ paths }) => ({
    x: axis,
    y: depthAxis,
    marks: [
      paths.map((path) => line(places, path.lp.map(depth), styleOf(path))),
      across(depth(Math.min(threshold, top))),
    ],
  });
  figure({
    id: "paths",
    title: "Sample paths",
    caption:
      "A few chains from each start travel from their dots on the left, and have converged once they rise above the dashed line on the right.",
    legend: endKeys(modes),
    columns: 2,
    height: 170,
    panels: starts.flatMap((start) => [planePanel(start), timePanel(start)]),
  });
}

reports.sensitivity = (study) => {
  heading("How long each start takes");
  table(
    "starts",
    "The starts",
    "A chain has converged once it enters the region that holds 99% of the posterior; bias is in posterior standard deviations.",
    study.start_rows,
  );
  convergenceFigure(study);
  heading("Where the chains go");
  sharesFigure(study);
  table(
    "mode-values",
    "Modes and traps",
    "A trap is a local peak that holds chains and next to none of the posterior's mass.",
    study.mode_rows,
  );
  mapFigure(study);
  pathsFigure(study);
};
