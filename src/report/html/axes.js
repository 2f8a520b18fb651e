// The axes of a chart over time: their ticks, and how their figures read. The rules for the
// vertical one are those of svg_axis.c.
/* exported valueAxis, valueText, timeTicks, timeText, clockText, clamp, hasClock */

const LOGARITHMIC_RATIO = 20, SMALLEST_VALUE = 0.001, ROUNDING_SLACK = 1 + 1e-9;
const VALUE_STEPS = 5, MAX_FINE_RANKS = 7, MAX_TIME_STEPS = 10, TIME_LABEL_PIXELS = 76;
const LONG_STEPS_SECONDS = [10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800];

const startMs = Number(document.querySelector('main').dataset.startMs);
const hasClock = !Number.isNaN(startMs);

function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

// ..., 0.5, 1, 2, 5, 10, ..., with 1 at rank 0.
function roundNumber(rank) {
  const exponent = Math.floor(rank / 3);
  return [1, 2, 5][rank - 3 * exponent] * 10 ** exponent;
}

function rankAbove(value) {
  let rank = 3 * Math.floor(Math.log10(value));
  while (roundNumber(rank) * ROUNDING_SLACK < value) rank++;
  return rank;
}

function multiples(step, from, to) {
  const values = [];
  for (let i = Math.ceil(from / step - 1e-6); i <= to / step + 1e-6; i++) values.push(i * step);
  return values;
}

// ---- Values ----

function digits(value, count) {
  return Number(value.toPrecision(count)).toLocaleString('en-US', {maximumFractionDigits: 9});
}

function countText(value) {
  return value < 1000 ? digits(value, 4) : Math.round(value).toLocaleString('en-US');
}

function inLargestUnit(value, factor, units) {
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= factor;
  return `${digits(value, 3)} ${units[unit]}`;
}

function valueText(kind, value) {
  if (kind === 'latency') return value ? inLargestUnit(1000 * value, 1000, ['µs', 'ms', 's']) : '0';
  if (kind === 'bytes') return inLargestUnit(value, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);
  return countText(value) + (kind === 'rate' ? '/s' : '');
}

function tickText(kind, value, high) {
  if (kind === 'latency' || kind === 'bytes') return valueText(kind, value);
  if (value >= 1e6) return `${countText(value / 1e6)}M`;
  return value >= 1e3 && high >= 1e4 ? `${countText(value / 1e3)}k` : countText(value);
}

function linearRange(kind, most) {
  most = most > 0 ? Math.max(most, SMALLEST_VALUE) : 1;
  const leastStep = Math.max(kind === 'count' || kind === 'bytes' ? 1 : 0, most / VALUE_STEPS);
  const step = kind === 'bytes' ? 2 ** Math.ceil(Math.log2(leastStep))
                                : roundNumber(rankAbove(leastStep));
  const high = Math.ceil(most / step) * step;
  return {low: 0, high, values: multiples(step, 0, high)};
}

function logarithmicRange(least, most) {
  const last = rankAbove(most), values = [];
  let first = rankAbove(least * ROUNDING_SLACK ** 2) - 1;
  const stride = last - first > MAX_FINE_RANKS ? 3 : 1;
  first = Math.floor(first / stride) * stride;
  for (let rank = first; rank <= last; rank += stride) values.push(roundNumber(rank));
  return {low: roundNumber(first), high: roundNumber(last), values};
}

function valueAxis(kind, least, most) {
  const isLogarithmic =
    kind === 'latency' && least >= SMALLEST_VALUE && most > LOGARITHMIC_RATIO * least;
  const {low, high, values} =
    isLogarithmic ? logarithmicRange(least, most) : linearRange(kind, most);
  const scaled = isLogarithmic ? Math.log10 : value => value;
  return {
    isLogarithmic,
    share: value => (scaled(clamp(value, low, high)) - scaled(low)) / (scaled(high) - scaled(low)),
    ticks: values.map(value => ({value, text: tickText(kind, value, high)})),
  };
}

// ---- Time ----

// "14.5 s", or in a long run "20:34.5".
function timeText(seconds, endSeconds) {
  const ms = Math.round(1000 * seconds), whole = Math.floor(ms / 1000);
  if (endSeconds < 120) return `${ms / 1000} s`;
  const parts = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60, whole % 60];
  const fraction = String(ms % 1000 / 1000).slice(1);
  return parts.slice(whole < 3600 ? 1 : 0)
    .map((part, i) => String(part).padStart(i ? 2 : 1, '0')).join(':') + fraction;
}

// "07:37:29.9", in UTC.
function clockText(seconds) {
  const time = new Date(Math.round(startMs + 1000 * seconds)).toISOString();
  return time.split('T')[1].replace(/\.?0*Z/, '');
}

function timeStep(leastSeconds) {
  if (leastSeconds <= 5) return roundNumber(rankAbove(leastSeconds));
  return LONG_STEPS_SECONDS.find(step => step >= leastSeconds) ||
    3600 * roundNumber(rankAbove(leastSeconds / 3600));
}

function timeTicks(view, widthPixels) {
  const steps = clamp(Math.floor(widthPixels / TIME_LABEL_PIXELS), 3, MAX_TIME_STEPS);
  const step = timeStep((view.to - view.from) / steps);
  const shift = view.showsClock ? startMs % 86400000 / 1000 : 0;
  return multiples(step, view.from + shift, view.to + shift).map(time => {
    const value = Math.max(0, time - shift);
    return {value, text: view.showsClock ? clockText(value) : timeText(value, view.end)};
  });
}
