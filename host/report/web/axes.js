// Scales, ticks and axes. An axis is described by any of:
//   label, domain, log, zero (start there), whole (ticks at whole numbers), format, ticks (values),
//   names (one for each of the values 0, 1, ...), headroom (a share of the range), exact (no margin), hidden

/** About the width of a digit, in pixels. */
const CHARACTER = 6.8;

function domainOf(axis, values) {
  if (axis.names) return [-0.5, axis.names.length - 0.5];
  const usable = values.filter((value) => finite(value) && (!axis.log || value > 0));
  let [low, high] = axis.domain || (usable.length ? d3.extent(usable) : [1, 1]);
  if (axis.zero) low = Math.min(low, 0);
  if (axis.log) {
    const room = axis.domain && low < high ? 1 : Math.max(1.15, (high / low) ** 0.04);
    return [low / room, high * room];
  }
  if (low === high) return axis.zero ? [0, 1] : [low - (Math.abs(low) || 1) / 10, high + (Math.abs(high) || 1) / 10];
  const margin = axis.domain || axis.exact ? 0 : (high - low) / 25;
  return [axis.zero && low === 0 ? 0 : low - margin, high + margin + (axis.headroom || 0) * (high - low)];
}

function logTicks(low, high, most) {
  const powers = d3.range(Math.floor(Math.log10(low)), Math.ceil(Math.log10(high)) + 1);
  const within = (multiples) =>
    powers.flatMap((power) => multiples.map((m) => Number(`${m}e${power}`))).filter((v) => v >= low && v <= high);
  if (within([1, 2, 5]).length < 2) return d3.ticks(low, high, 3);
  return within([1, 2, 5]).length <= most ? within([1, 2, 5]) : thinned(within([1]), most);
}

const thinned = (values, most) => values.filter((_, i) => i % Math.ceil(values.length / Math.max(most, 1)) === 0);

/** As many ticks as fit in `length` pixels, as [value, text]. */
function ticksOf(axis, [low, high], length, vertical) {
  if (axis.hidden) return [];
  const pitch = (texts) => (vertical ? 14 : CHARACTER * d3.max(texts, (text) => text.length) + 12);
  const fitting = (ticks) => thinned(ticks, Math.floor(length / pitch(ticks.map(([, text]) => text))));
  const written = (values, format) => values.map((value) => [value, (axis.format || format)(value)]);
  if (axis.names) return fitting(axis.names.map((name, i) => [i, shortened(name, 34)]));
  if (axis.ticks) return fitting(written(axis.ticks, compact));
  const wanted = Math.max(3, Math.floor(length / (vertical ? 45 : 70)));
  if (axis.log) return fitting(written(logTicks(low, high, wanted + 3), compact));
  const step = Math.max(d3.tickStep(low, high, wanted), axis.whole ? 1 : 0);
  const values = d3.range(Math.ceil(low / step - 1e-9), Math.floor(high / step + 1e-9) + 1).map((i) => i * step);
  return fitting(written(values, tickFormat(step, Math.max(-low, high))));
}

/** Values far outside the panel are held near it, where browsers still draw lines towards them. */
function scaleOf(axis, domain, range) {
  const scale = (axis.log ? d3.scaleLog() : d3.scaleLinear()).domain(domain).range(range);
  const held = (value) => Math.max(-1e5, Math.min(1e5, scale(axis.log ? Math.max(value, 1e-300) : value)));
  return Object.assign(held, { range: () => range });
}

function drawAxis(group, orientation, scale, ticks) {
  const pixels = d3.scaleIdentity().range(scale.range());
  const axis = orientation(pixels)
    .tickValues(ticks.map(([value]) => scale(value)))
    .tickSize(4)
    .tickSizeOuter(0);
  group.call(axis.tickFormat((_, i) => ticks[i][1]));
  styled(group, { color: MUTED, "font-size": 11.5, "font-family": null });
}
