// The blocks of the page: headings, tables, and figures of one or more panels. Text reaches the page only through
// d3's `text`, which never reads it as markup.

const WIDTH = 940;
const GUTTER = 18;
const main = d3.select("main");

/** Each kind of report adds its function of the page's data. */
const reports = {};

const heading = (text) => main.append("h2").text(text);

function block(id, title, caption) {
  const element = main.append("figure").attr("id", id);
  element.append("header").append("h3").text(title);
  element.append("figcaption").text(caption);
  return element;
}

/** The first row is the header. A column that holds words is aligned left. */
function table(id, title, caption, rows) {
  const isWord = (text = "") => !/^([-<>]?[\d.,]+(e[-+]\d+)?(%|[kMGT]?B?| sd)|-|never|)$/.test(text);
  const wordy = rows[0].map((_, i) => rows.slice(1).some((row) => isWord(row[i])));
  const body = block(id, title, caption).append("div").attr("class", "rows").append("table");
  rows.forEach((row, place) => {
    const cell = body
      .append("tr")
      .selectAll("td")
      .data(row)
      .join(place ? "td" : "th");
    cell.text((text) => text).classed("words", (_, i) => i === 0 || wordy[i]);
  });
}

function saveSvg(svg, id) {
  const link = document.createElement("a");
  const text = new XMLSerializer().serializeToString(svg.node());
  // XML has no way to write most control characters.
  link.href = URL.createObjectURL(new Blob([text.replace(/[\0-\x08\v\f\x0e-\x1f]/g, " ")], { type: "image/svg+xml" }));
  link.download = `${id}.svg`;
  link.click();
}

/** Each key has a `text`, and the style of a `line`, the style of a `box` or the colour of a `dot`. Returns the height. */
function drawLegend(svg, keys) {
  let [left, top] = [4, 10];
  for (const key of keys) {
    const text = shortened(key.text, 60);
    const width = 44 + text.length * 6.2;
    if (left + width > WIDTH) [left, top] = [4, top + 19];
    const group = svg.append("g").attr("transform", `translate(${left},${top})`);
    if (key.box) styled(group.append("rect"), { y: -6, width: 22, height: 12, ...key.box });
    if (key.line) styled(group.append("path"), { d: "M0,0H22", ...LINE, "stroke-width": 2, ...key.line });
    if (key.dot) styled(group.append("circle"), { cx: 11, r: 4, fill: key.hollow ? "#fff" : key.dot, stroke: key.dot });
    styled(group.append("text"), { x: 28, y: 4 }).text(text);
    left += width;
  }
  return keys.length ? top + 12 : 0;
}

/** The keys of a colour scale, from pairs of a colour and its meaning. */
const swatches = (pairs) => pairs.map(([fill, text]) => ({ text, box: { fill, stroke: PALE, "stroke-width": 0.5 } }));

function drawPanel(group, panel, clip, width, height) {
  const x = scaleOf(panel.x, panel.xDomain, [0, width]);
  const y = scaleOf(panel.y, panel.yDomain, panel.y.names ? [0, height] : [height, 0]);
  group
    .append("clipPath")
    .attr("id", clip)
    .append("rect")
    .call(styled, { y: -2, width, height: height + 2 });
  const inside = group.append("g").attr("class", "marks").attr("clip-path", `url(#${clip})`);
  const xTicks = ticksOf(panel.x, panel.xDomain, width, false);
  if (!panel.x.hidden)
    drawAxis(group.append("g").attr("transform", `translate(0,${height})`), d3.axisBottom, x, xTicks);
  if (!panel.y.hidden) drawAxis(group.append("g"), d3.axisLeft, y, panel.yTicks);
  for (const mark of panel.marks) mark.draw(mark.unclipped ? group : inside, x, y);

  const write = (text, room, style) => {
    if (text) styled(group.append("text"), style).text(shortened(text, Math.floor(room / 6.2)));
  };
  const centred = { "text-anchor": "middle", fill: MUTED };
  write(panel.title, width, { y: -8, "font-weight": "bold" });
  write(panel.note, width, {
    x: width,
    y: -8,
    "text-anchor": "end",
    fill: panel.alarm ? ALARM : MUTED,
    "font-size": 11,
  });
  write(panel.x.label, width + 30, { x: width / 2, y: height + 33, ...centred });
  write(panel.y.label, height + 40, {
    transform: `translate(${14 - panel.left},${height / 2})rotate(-90)`,
    ...centred,
  });
}

/** Settles a panel's ranges, and the room that its left axis needs. */
function measured({ x = {}, y = {}, ...panel }, height) {
  const marks = [panel.marks].flat(Infinity).filter(Boolean);
  const xDomain = domainOf(
    x,
    marks.flatMap((mark) => mark.xs),
  );
  const yDomain = domainOf(
    y,
    marks.flatMap((mark) => mark.ys),
  );
  const yTicks = ticksOf(y, yDomain, height, true);
  const left = 12 + (y.label ? 20 : 0) + CHARACTER * (d3.max(yTicks, ([, text]) => text.length) || 0);
  return { ...panel, x, y, marks, xDomain, yDomain, yTicks, left };
}

/**
 * One SVG of `panels`, row by row, each `height` high; null leaves a gap. A panel has `marks`, axes `x` and `y`, and
 * perhaps a `title` and a `note`, which `alarm` colours.
 */
function figure({ id, title, caption, panels, columns = 1, height = 260, widest = WIDTH, legend = [] }) {
  const element = block(id, title, caption).attr("class", "plot");
  const svg = element.append("svg");
  element
    .select("header")
    .append("button")
    .text("Save as SVG")
    .on("click", () => saveSvg(svg, id));
  styled(svg, { "font-family": "Helvetica, Arial, sans-serif", "font-size": 12, fill: INK, role: "img" });
  svg.attr("aria-label", `${title}. ${caption}`);
  styled(svg.append("rect"), { width: "100%", height: "100%", fill: "#fff" });

  const ready = panels.map((panel) => panel && measured(panel, height));
  const lefts = d3
    .range(columns)
    .map((column) => d3.max(ready, (panel, i) => (panel && i % columns === column ? panel.left : 0)) || 12);
  const width = Math.min(widest, (WIDTH - d3.sum(lefts)) / columns - GUTTER);
  let top = drawLegend(svg, legend.filter(Boolean));
  for (let first = 0; first < ready.length; first += columns) {
    const row = ready.slice(first, first + columns);
    top += row.some((panel) => panel && (panel.title || panel.note)) ? 24 : 8;
    row.forEach((panel, column) => {
      if (!panel) return;
      const from = d3.sum(lefts.slice(0, column + 1)) + column * (width + GUTTER);
      const group = svg.append("g").attr("transform", `translate(${from},${top})`);
      drawPanel(group, { ...panel, left: lefts[column] }, `${id}-${first + column}`, width, height);
    });
    top += height + (row.some((panel) => panel && panel.x.label) ? 42 : 24);
  }
  styled(svg, { viewBox: `0 0 ${WIDTH} ${top}`, width: WIDTH, height: top });
}

/** The lower triangle of a scatter-plot matrix. `marksOf(i, j)` has item i along x and item j up y. */
function triangle(items, axisOf, marksOf) {
  const side = items.length - 1;
  const panels = d3.cross(d3.range(1, side + 1), d3.range(side), (j, i) => {
    if (i >= j) return null;
    const axis = (index, labelled) => ({ ...axisOf(items[index]), label: labelled ? items[index].name : "" });
    return { x: axis(i, j === side), y: axis(j, i === 0), marks: marksOf(i, j) };
  });
  return { panels, columns: side, widest: 560, height: [400, 280, 190, 140][side - 1] };
}
