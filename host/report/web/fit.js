// The report of a fit, and of a prediction from one.

function modesFigure({ columns: [column] }, count) {
  const { modes } = column;
  const ceiling = ceilingOf(
    column,
    modes.flatMap((mode) => mode.components),
  );
  figure({
    id: "modes",
    title: `The posterior's ${count} modes${modes.length < count ? ` (the ${modes.length} heaviest)` : ""}`,
    caption:
      "Each panel is a different account of the same data; means and intervals above blend them in proportion to their mass.",
    legend: componentLegend(column.components.length),
    columns: modes.length === 2 || modes.length === 4 ? 2 : 3,
    height: 150,
    panels: modes.map((mode, place) => ({
      title: `mode ${place}: ${percent(mode.mass)} of the mass`,
      x: columnAxis(column),
      y: { hidden: true, domain: [0, ceiling] },
      marks: [bars(column.edges, column.heights, DATA_BARS), componentMarks(column, mode.components, ceiling)],
    })),
  });
}

function evidenceFigure(comparison) {
  const x = { label: "components, K", names: comparison.map((entry) => String(entry.k)) };
  const places = d3.range(comparison.length);
  const evidence = comparison.map((entry) => entry.log_evidence);
  const doubtful = places.filter((i) => !comparison[i].converged);
  figure({
    id: "evidence",
    title: "Evidence by K",
    caption:
      "Higher evidence is better, by a factor of 20 for every 3 units; the probabilities take every K shown as equally likely beforehand.",
    legend: [
      { text: "estimate, with 2 standard errors", dot: BLUE, line: { stroke: BLUE } },
      doubtful.length && { text: "not converged", dot: ALARM, hollow: true },
    ],
    columns: 2,
    height: 190,
    panels: [
      {
        x,
        y: { label: "log evidence" },
        marks: [
          line(places, evidence, { stroke: PALE }),
          segments(
            comparison.map(({ log_evidence: value, se }, i) => [
              i,
              value && value - 2 * se,
              i,
              value && value + 2 * se,
            ]),
            { stroke: BLUE },
          ),
          dots(places, evidence, BLUE),
          rings(
            doubtful,
            doubtful.map((i) => evidence[i]),
            ALARM,
          ),
        ],
      },
      {
        x,
        y: { label: "probability", domain: [0, 1.1] },
        marks: comparison.map(({ probability, converged }, i) => [
          boxes([[i - 0.35, 0, i + 0.35, probability]], { fill: converged ? BLUE : ALARM }),
          (comparison.length <= 8 || probability >= 0.05) &&
            label(i, probability || 0, percent(probability), { dy: -5 }),
        ]),
      },
    ],
  });
}

reports.fit = ({ mixture, draws, parameters, modes, comparison }) => {
  if (mixture) {
    heading("The fit");
    if (mixture.points) scatterFigure(mixture, mixture.points, "The data, column against column");
    densityFigure(mixture);
  }
  heading("The posterior");
  parametersTable(parameters);
  if (comparison.length) evidenceFigure(comparison);
  if (modes.count > 1) {
    if (mixture) modesFigure(mixture, modes.count);
    table(
      "mode-values",
      "The modes' parameters",
      "Each column is the peak of one mode, and its share of the posterior.",
      modes.rows,
    );
  }
  posteriorFigures(draws);
  if (mixture && mixture.k > 1) {
    heading("Which component each observation came from");
    membershipFigure(mixture);
    labelsFigure(mixture);
  }
  chainFigures(draws);
};

function labelCountsFigure({ sure, unsure }) {
  const totals = sure.map((count, k) => count + unsure[k]);
  const beside = { "text-anchor": "start", dx: 5, dy: 4 };
  figure({
    id: "label-counts",
    title: "New points by component",
    caption: "Each point is counted under its most probable component; the pale part could well belong to another.",
    legend: [
      { text: "membership of 0.9 or more", box: { fill: MUTED } },
      { text: "less", box: { fill: MUTED, "fill-opacity": 0.35 } },
    ],
    height: 24 * totals.length,
    panels: [
      {
        x: { label: "points", zero: true, whole: true, headroom: 0.08 },
        y: { names: totals.map((_, k) => `component ${k}`) },
        marks: totals.map((total, k) => [
          boxes([[0, k - 0.34, total, k + 0.34]], { fill: colourOf(k), "fill-opacity": 0.35 }),
          boxes([[0, k - 0.34, sure[k], k + 0.34]], { fill: colourOf(k) }),
          label(total, k, commas(total), beside),
        ]),
      },
    ],
  });
}

reports.predict = ({ mixture, points }) => {
  heading("The new points");
  const listed = points.rows.length - 1;
  table(
    "points",
    listed < points.count ? `The first ${listed} of ${commas(points.count)}` : "Each point's most probable component",
    "Membership is the probability of that component, with its 90% interval; likeliest is the share of draws in which it beats the others.",
    points.rows,
  );
  if (points.count > 1) labelCountsFigure(points);
  if (!mixture) return;
  heading("Where they lie");
  if (mixture.points) scatterFigure(mixture, points, "The new points, column against column");
  const style = { stroke: INK, "stroke-width": 1.5, "stroke-dasharray": points.count <= 12 ? "2 3" : null };
  const marksOf = (place) => {
    const values = (points.values[place] || []).filter(finite);
    return points.count <= 12 ? values.map((value) => upright(value, style)) : rug(values);
  };
  const overlay = { key: { text: "new point", line: style }, marksOf };
  densityFigure(mixture, overlay);
  if (mixture.k > 1) membershipFigure(mixture, overlay);
};
