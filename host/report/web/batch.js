// The report of a batch.

const variableOf = (name) => name.split("[")[0];

/** mu[0] and mu[1] share a panel, and so do mu[0,1] and mu[1,1]. */
const panelName = (name) => name.replace(/\[\d+\]/, "").replace(/\[\d+,/, "[k,");

/** The intervals' ends and means, less the few wild ones that would flatten the others. */
function usualValues(items) {
  const quantile = (end, share) => d3.quantile(items.map((item) => item.interval[end]).sort(d3.ascending), share);
  const [low, high] = [quantile(0, 0.1), quantile(2, 0.9)];
  return items
    .flatMap((item) => item.interval)
    .filter((value) => Math.max(low - value, value - high) <= 3 * (high - low));
}

/** Intervals in rows. Each item has a `row`, a parameter's `name`, an `interval` of [q5, mean, q95] and a `status`. */
function forestFigure({ rows, items, extra = [], ...words }) {
  const variables = groupsOf(
    items.filter((item) => finite(item.interval[1])),
    (item) => panelName(item.name),
  ).slice(0, 9);
  if (!variables.length) return;
  const components = [...new Set(items.map((item) => firstIndex(item.name)).filter(finite))];
  const pitch = Math.min(12 + 4 * components.length, 680 / rows.length);
  const columns = variables.length === 4 ? 4 : Math.min(3, variables.length);
  const panelOf = ([title, own], place) => {
    const names = groupsOf(own, (item) => item.name);
    const marksOf = ([name, all], order) => {
      const colour = colourOf(firstIndex(name));
      const at = (item) => item.row + (0.7 * (order + 0.5)) / names.length - 0.35;
      const points = (some) => [some.map((item) => item.interval[1]), some.map(at)];
      const whiskers = all.map((item) => [item.interval[0], at(item), item.interval[2], at(item)]);
      return [
        segments(whiskers, { stroke: colour, "stroke-width": pitch > 8 ? 1.5 : 1, "stroke-opacity": 0.7 }),
        dots(...points(all), colour, pitch > 8 ? 6 : 3.2),
        rings(...points(all.filter((item) => item.status !== "ok")), INK, 7),
      ];
    };
    const x = { domain: domainOf({}, [...usualValues(own), ...extra.flatMap((mark) => mark.xs)]) };
    const strayMark = ({ interval: [, mean], row }) => {
      const text = d3.format(".3~g")(mean);
      if (mean < x.domain[0]) return label(x.domain[0], row, `← ${text}`, { dy: 4, "text-anchor": "start" });
      return mean > x.domain[1] && label(x.domain[1], row, `${text} →`, { dy: 4, "text-anchor": "end" });
    };
    const stripes =
      pitch > 8 &&
      rows.map(
        (_, row) =>
          row % 2 &&
          pathMark([], [], { fill: "#f4f6f8" }, (pen, x, y) => pen.rect(0, y(row - 0.5), x.range()[1], pitch)),
      );
    return {
      title,
      x,
      y: { names: rows, hidden: place % columns > 0 },
      marks: [stripes, extra, names.map(marksOf), own.map(strayMark)],
    };
  };
  figure({
    ...words,
    legend: [
      ...(components.length > 1
        ? components.slice(0, 16).map((k) => ({ text: `component ${k}`, dot: colourOf(k) }))
        : []),
      items.some((item) => item.status === "unconverged") && { text: "not converged", dot: INK, hollow: true },
    ],
    columns,
    height: pitch * rows.length,
    panels: variables.map(panelOf),
  });
}

function estimatesFigure({ k, names, fits }, { groups, scenarios }) {
  const items = fits.flatMap(({ intervals, status }, row) =>
    intervals.map((interval, i) => ({ row, name: names[i], interval, status })),
  );
  const which = [
    scenarios.length > 1 && `under ${scenarios[0].name}`,
    fits.length < groups && `${fits.length} evenly spaced groups of ${commas(groups)}`,
  ];
  forestFigure({
    id: `estimates-${k}`,
    title: [`Estimates at K = ${k}`, ...which.filter(Boolean)].join(", "),
    caption: "Each row is a group, with its posterior means and 90% intervals; a fit that failed leaves its row empty.",
    rows: fits.map((fit) => fit.group),
    items: k === 1 ? items.filter((item) => variableOf(item.name) !== "w") : items,
  });
}

function bestKFigure({ scenarios }) {
  const panelOf = ({ name, ks, best_k_changed: changed }, place) => ({
    title: scenarios.length > 1 && name,
    note: place > 0 && `differs in ${counted(changed, "group")}`,
    x: { label: "components, K", names: ks.map((entry) => String(entry.k)) },
    y: {
      label: "groups",
      whole: true,
      domain: [0, 1.15 * d3.max(scenarios, (own) => d3.max(own.ks, (entry) => entry.best))],
    },
    marks: ks.map(({ best }, i) => [
      boxes([[i - 0.35, 0, i + 0.35, best]], { fill: BLUE }),
      (best > 0 || ks.length < 9) && label(i, best, commas(best), { dy: -5 }),
    ]),
  });
  figure({
    id: "best-k",
    title: "The best K",
    caption:
      "Each bar counts the groups for which that K is the most probable; a tall last bar suggests trying larger ones.",
    columns: Math.min(3, scenarios.length),
    widest: 480,
    height: 160,
    panels: scenarios.map(panelOf),
  });
}

function shiftsTable({ name, shifts, shift_count: count }, place, first) {
  const number = (value) => (finite(value) ? value.toFixed(2) : "-");
  table(
    `shift-values-${place}`,
    `${name} against ${first}${shifts.length < count ? ` (the ${shifts.length} largest shifts)` : ""}`,
    "The mean shift keeps its sign, so it shows which way the scenario pulls.",
    [
      ["parameter", "K", "mean shift", "mean size", "largest", "in group"],
      ...shifts.map((s) => [
        s.parameter,
        String(s.k),
        number(s.mean),
        number(s.mean_absolute),
        number(s.largest),
        s.largest_group,
      ]),
    ],
  );
}

function shiftsFigure([first, ...others]) {
  const panelOf = ({ name, shifts }) => {
    const rows = d3.range(shifts.length);
    const size = (shift) => (finite(shift) ? Math.max(Math.abs(shift), 0.01) : null);
    const [means, largest] = [
      shifts.map((shift) => size(shift.mean_absolute)),
      shifts.map((shift) => size(shift.largest)),
    ];
    return {
      title: name,
      x: { label: "posterior standard deviations", log: true },
      y: { names: shifts.map((shift) => `${first.ks.length > 1 ? `K = ${shift.k}: ` : ""}${shift.parameter}`) },
      marks: [
        upright(1),
        segments(d3.zip(means, rows, largest, rows), { stroke: PALE }),
        rings(largest, rows, INK, 8),
        dots(means, rows, BLUE, 8),
      ],
    };
  };
  figure({
    id: "shifts",
    title: `How far each scenario moves the estimates of ${first.name}`,
    caption:
      "A shift well to the left of the dashed line, one standard deviation, leaves the conclusions as they were.",
    legend: [
      { text: "mean over groups", dot: BLUE },
      { text: "largest in any group", dot: INK, hollow: true },
    ],
    columns: 2,
    height: 18 * d3.max(others, (scenario) => scenario.shifts.length),
    panels: others.map(panelOf),
  });
  others.forEach((scenario, place) => shiftsTable(scenario, place, first.name));
}

function contrastsFigure({ contrast, contrasts, all_contrasts: all, estimates }) {
  const rows = [...new Set(contrasts.map((item) => item.group))];
  forestFigure({
    id: "contrasts",
    title: `Differences between levels of ${contrast}, at K = ${estimates[0].k}${all ? "" : ` (the first ${rows.length})`}`,
    caption: "A 90% interval that stays clear of the dashed zero is a difference that the data support.",
    rows,
    items: contrasts.map((item) => ({ ...item, row: rows.indexOf(item.group) })),
    extra: [upright(0)],
  });
}

reports.batch = (batch) => {
  const { troubled, troubled_count: count, scenarios } = batch;
  if (count > 0) {
    heading("Fits that need a look");
    const title =
      troubled.length - 1 < count ? `The first ${troubled.length - 1} of ${commas(count)}` : counted(count, "fit");
    table("troubled", title, "Fit one of these groups alone, with --where and --out, to see its chains.", troubled);
  }
  heading("The groups");
  if (scenarios.some((scenario) => scenario.ks.length > 1)) bestKFigure(batch);
  for (const estimates of batch.estimates) estimatesFigure(estimates, batch);
  if (batch.contrasts.length) contrastsFigure(batch);
  const moved = scenarios.filter((scenario) => scenario.shifts.length);
  if (moved.length) {
    heading("What each scenario changes");
    shiftsFigure([scenarios[0], ...moved]);
  }
};
