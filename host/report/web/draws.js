// Figures of draws, for a fit and for any sampler's: histograms, pairs, traces, ranks and autocorrelation.

/** A panel for each parameter, with a component's side by side. */
function byParameter(draws, panelOf, height) {
  const ordered = sortedBy(draws.parameters, (p) => (p.component < 0 ? Infinity : p.component));
  const perComponent = ordered.filter((p) => p.component === ordered[0].component).length;
  const columns = perComponent % 3 === 0 || ordered.length < 4 ? 3 : 4;
  const panels = ordered.map((p, i) => ({ title: p.name, ...panelOf(p, i >= ordered.length - columns) }));
  return { panels, columns, height: ordered.length > 12 ? 0.72 * height : height };
}

const selection = (shown, all) =>
  shown < all ? ` (the ${commas(shown)} of ${commas(all)} with the fewest effective draws)` : "";

function histogramsFigure(draws) {
  const priors = draws.parameters.some((p) => p.prior);
  const panelOf = ({ range, heights, prior, component, interval: [q5, q50, q95] }) => {
    const edges = evenEdges(...range, heights.length);
    const middles = d3.pairs(edges, (a, b) => (a + b) / 2);
    const floor = -0.07 * d3.max(heights);
    return {
      note: prior && `${percent(prior.mass)} of the prior lies here`,
      // Much data leave any prior little mass here, so only one that is also steep is at odds with them.
      alarm: prior && prior.mass < 0.001 && !(d3.max(prior.heights) < 20 * d3.median(prior.heights)),
      x: { domain: range },
      y: { hidden: true, domain: [2 * floor, 1.08 * d3.max(heights)] },
      marks: [
        bars(edges, heights, { fill: colourOf(component), "fill-opacity": 0.6 }),
        prior && line(middles, prior.heights, { "stroke-dasharray": "5 3" }),
        segments([[q5, floor, q95, floor]], { "stroke-width": 2 }),
        dots([q50], [floor], INK, 6),
      ],
    };
  };
  figure({
    id: "histograms",
    title:
      (priors ? "Posteriors against their priors" : "Posteriors") + selection(draws.parameters.length, draws.varying),
    caption: priors
      ? "The dashed prior is scaled to the histogram's area: where it is flat the data decide, and where it is steep or " +
        "cut off it is pulling the posterior."
      : "Each histogram pools all chains, so several humps may be several modes or chains that disagree.",
    legend: [
      { text: "posterior", box: { fill: MUTED, "fill-opacity": 0.6 } },
      { text: "median and 90% interval", line: {}, dot: INK },
      priors && { text: "prior over the same range", line: { "stroke-dasharray": "5 3" } },
    ],
    ...byParameter(draws, panelOf, 115),
  });
}

function correlation(a, b) {
  const [meanA, meanB] = [d3.mean(a), d3.mean(b)];
  const covariance = d3.sum(a, (value, i) => (value - meanA) * (b[i] - meanB)) / (a.length - 1);
  return covariance / d3.deviation(a) / d3.deviation(b) || 0;
}

function pairsFigure(draws) {
  // A parameter that another one fixes, as w[0] does w[1] at K = 2, would only repeat its panels.
  const tie = (a, b) => Math.abs(correlation(a.sample, b.sample));
  const free = draws.parameters.filter((p, i, all) => !all.slice(0, i).some((other) => tie(p, other) > 0.9999));
  if (free.length < 2 || free[0].sample.length < 2) return;
  const ranked = sortedBy(
    d3.cross(free, free).filter(([a, b]) => a !== b),
    ([a, b]) => -tie(a, b),
  );
  const strongest = [...new Set(ranked.flat())].slice(0, 5);
  const shown = free.filter((p) => strongest.includes(p));
  const marksOf = (i, j) => dots(shown[i].sample, shown[j].sample, BLUE, 3.2, 0.55);
  const layout = triangle(shown, (p) => ({ domain: p.range }), marksOf);
  d3.cross(shown.slice(1), shown.slice(0, -1)).forEach(([a, b], place) => {
    if (layout.panels[place]) layout.panels[place].note = `r = ${d3.format(".2f")(correlation(a.sample, b.sample))}`;
  });
  figure({
    id: "pairs",
    title: `Pairs${shown.length < free.length ? ` (the ${shown.length} most correlated parameters)` : ""}`,
    caption:
      "Each dot is a draw: a tilted cloud is a trade-off between two parameters, and separate clouds are separate modes.",
    ...layout,
  });
}

function tracesFigure(draws) {
  const burnIn = draws.burn_in > 0;
  const panelOf = ({ traces, range: [low, high] }, last) => {
    // A far start would flatten the rest, so it is left to run in from outside the panel.
    const [least, most] = d3.extent(traces.flat());
    const reach = 0.8 * (high - low);
    return {
      x: { whole: true, label: last ? draws.step_name : "" },
      y: { domain: [Math.max(Math.min(least, low), low - reach), Math.min(Math.max(most, high), high + reach)] },
      marks: [
        burnIn && shade(0, draws.burn_in),
        traces.map((trace, i) =>
          line(draws.steps, trace, { ...strokeOf(i), "stroke-width": 0.8, "stroke-opacity": 0.75 }),
        ),
      ],
    };
  };
  figure({
    id: "traces",
    title: `Traces of ${commas(draws.parameters[0].traces.length)} of ${counted(draws.chains, "chain")}`,
    caption: `Each line is a chain: ${burnIn ? "after the shaded burn-in " : ""}they should overlap in one level band, with no drift and none apart.`,
    ...byParameter(draws, panelOf, 125),
  });
}

function ranksFigure(draws) {
  const groups = draws.parameters[0].ranks.length;
  if (groups < 2) return;
  const colours = ["#2166ac", "#7db8da", "#e6eff5", "#f8f0e4", "#fdb863", "#b35806"];
  const colour = d3.scaleThreshold([1 / 4, 2 / 3, 1, 3 / 2, 4], colours);
  const row = groups < draws.chains ? "group of chains" : "chain";
  const panelOf = ({ ranks, rhat }, last) => {
    const totals = ranks[0].map((_, bin) => d3.sum(ranks, (counts) => counts[bin]));
    const colourAt = (bin, group) => {
      const expected = (totals[bin] * d3.sum(ranks[group])) / d3.sum(totals);
      const excess = ranks[group][bin] - expected;
      // What chance could give independent draws stays pale, however few they are.
      return Math.abs(excess) <= 3 * Math.sqrt(expected) ? colours[excess < 0 ? 2 : 3] : colour(1 + excess / expected);
    };
    return {
      note: finite(rhat) ? `R-hat ${rhat.toFixed(3)}` : "",
      x: { domain: [0, 1], format: d3.format(".0%"), label: last ? "rank among all draws" : "" },
      y: { domain: [-0.5, groups - 0.5], whole: true, label: groups < draws.chains ? "group" : "chain" },
      marks: cells(evenEdges(0, 1, totals.length), evenEdges(-0.5, groups - 0.5, groups), colourAt),
    };
  };
  figure({
    id: "ranks",
    title: "Rank plots",
    caption: `Each row counts the draws of one ${row} in each tenth of all draws: pale speckle means that the chains agree, and strong colour that some keep to their own region.`,
    legend: swatches(
      d3.zip(colours, [
        "under 1/4 of its share",
        "under 2/3",
        "a little under",
        "a little over",
        "over 1.5 times",
        "over 4 times",
      ]),
    ),
    ...byParameter(draws, panelOf, 96),
  });
}

function autocorrelationFigure(draws) {
  const measurable = draws.parameters.filter((p) => p.autocorrelation.filter(finite).length > 1);
  if (!measurable.length) return;
  const variables = groupsOf(measurable, (p) => p.name.split("[")[0]);
  const low = Math.min(
    -0.1,
    d3.min(measurable, (p) => d3.min(p.autocorrelation)),
  );
  const lineOf = (p) => line(d3.range(p.autocorrelation.length), p.autocorrelation, strokeOf(p.component));
  figure({
    id: "autocorrelation",
    title: "Autocorrelation",
    caption: "The sooner a line falls to zero, the closer a chain's successive draws are to independent.",
    legend: componentKeys([...new Set(measurable.map((p) => p.component).filter((k) => k >= 0))].sort(d3.ascending)),
    columns: variables.length > 3 ? 4 : 3,
    height: 120,
    panels: variables.map(([title, parameters]) => ({
      title,
      x: { label: "lag, in draws", whole: true, exact: true },
      y: { domain: [low, 1] },
      marks: [across(0), parameters.map(lineOf)],
    })),
  });
}

const componentKeys = (components) => components.map((k) => ({ text: `component ${k}`, line: strokeOf(k) }));

function parametersTable({ rows, count }) {
  const caption =
    "The 5% and 95% columns bound a 90% interval; mcse is the error that sampling leaves in the mean, ess the " +
    "effective number of draws, and rhat should be close to 1.";
  table("parameters", `Parameters${selection(rows.length - 1, count)}`, caption, rows);
}

function posteriorFigures(draws) {
  if (!draws.parameters.length) return;
  histogramsFigure(draws);
  pairsFigure(draws);
}

function chainFigures(draws) {
  if (!draws.parameters.length) return;
  heading("The chains");
  tracesFigure(draws);
  ranksFigure(draws);
  autocorrelationFigure(draws);
}

reports.diagnose = (data) => {
  heading("The posterior");
  parametersTable(data.parameters);
  posteriorFigures(data.draws);
  chainFigures(data.draws);
};
