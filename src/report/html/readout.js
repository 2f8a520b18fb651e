// The values at one place of a chart, in a tip that follows the pointer or the arrow keys.
/* global element, shape, clamp, hasClock, clockText, timeText, valueText */
/* global view, timeShare, stepsInView, placeBar, PLOT_UNITS */
/* exported prepareReadout, hideReadout, shareAtPointer, readAtPointer, readByKey */
/* exported readSeconds, readAtTime */

const TIP_GAP_PIXELS = 14;

const tip = document.body.appendChild(element('div', {id: 'tip', role: 'status', hidden: ''}));
const cursor = shape('rect', {class: 'cursor', height: '100%'});

// The chart and the column that the tip is about, or null.
let reading = null;

// Takes over the plain tooltips, which would cover the tip.
function prepareReadout(chart) {
  if (!chart.isOverTime)
    chart.columns = [...chart.frame.querySelectorAll('.columns rect')].map(rect => {
      const left = rect.getAttribute('x') / PLOT_UNITS;
      return {left, right: left + rect.getAttribute('width') / PLOT_UNITS, text: rect.textContent};
    });
  for (const node of chart.plot.querySelectorAll('.columns, title')) node.remove();
}

// Over time, a column ends wherever a step of some line does.
function columnsOf(chart) {
  if (!chart.isOverTime) return chart.columns;
  const steps = chart.lines.filter(line => line.isOn && !line.isBand).flatMap(stepsInView);
  const edgesMs = new Set(steps.flatMap(step => [step.from, step.to])
    .map(seconds => Math.round(1000 * seconds)));
  const edges = [...edgesMs].sort((a, b) => a - b).map(ms => ms / 1000);
  return edges.slice(1).map((to, i) => (
    {from: edges[i], to, left: timeShare(edges[i]), right: timeShare(to)}));
}

// ---- The tip ----

function heading(text) {
  return element('div', {class: 'heading'}, text);
}

function row(line, text) {
  return element('div', {}, line.swatch ? line.swatch.cloneNode() : '', line.label,
                 element('b', {}, text));
}

function rowsOverTime(chart, line, {from, to}) {
  const steps = stepsInView(line), middle = (from + to) / 2;
  // Several endpoints may be out at once, and the longest outage matters most.
  if (line.isBand)
    return steps.filter(band => band.from < to && band.to > from)
      .map(band => band.to - band.from).sort((a, b) => b - a).slice(0, 1)
      .map(seconds => row(line, valueText('latency', 1000 * seconds)));
  return steps.filter(step => step.from <= middle && middle < step.to).map(({value}) =>
    row(line, value === null ? 'none' : chart.kind ? valueText(chart.kind, value) : value));
}

function describe(chart, column) {
  const lines = chart.lines.filter(line => line.isOn), {from, to} = column;
  if (chart.isOverTime)
    return [heading(`${timeText(from, view.end)} to ${timeText(to, view.end)}`),
            hasClock ? heading(`from ${clockText(from)} UTC`) : '',
            ...lines.flatMap(line => rowsOverTime(chart, line, column))];
  const [title, ...rows] = column.text.split('\n').map(text => text.split('\t'));
  return [heading(title[0]), ...lines.flatMap(line =>
    rows.filter(([label]) => label === line.label).map(([, text]) => row(line, text)))];
}

function besideOrBefore(at, size, room) {
  const fits = at + size + 2 * TIP_GAP_PIXELS < room;
  return Math.max(0, fits ? at + TIP_GAP_PIXELS : at - size - TIP_GAP_PIXELS);
}

function placeTip(x, y) {
  tip.style.transform = `translate(${besideOrBefore(x, tip.offsetWidth, innerWidth)}px,
    ${besideOrBefore(y, tip.offsetHeight, innerHeight)}px)`;
}

function hideReadout() {
  reading = null;
  tip.hidden = true;
  cursor.remove();
}

function showReadout(chart, column) {
  reading = {chart, column};
  placeBar(chart.frame.appendChild(cursor), column.left, column.right);
  tip.hidden = false;
  tip.replaceChildren(...describe(chart, column));
}

// ---- Pointer and keys ----

function shareAtPointer(chart, event) {
  const box = chart.frame.getBoundingClientRect();
  return clamp((event.clientX - box.left) / box.width, 0, 1);
}

function readAtPointer(chart, event) {
  const share = shareAtPointer(chart, event);
  const column = columnsOf(chart).find(each => each.left <= share && share <= each.right);
  if (!column) return hideReadout();
  showReadout(chart, column);
  placeTip(event.clientX, event.clientY);
}

function showColumn(chart, column) {
  if (!column) return;
  const box = chart.frame.getBoundingClientRect();
  showReadout(chart, column);
  placeTip(box.left + box.width * (column.left + column.right) / 2, Math.max(0, box.top));
}

// The middle of the time that is being read in this chart, or undefined.
function readSeconds(chart) {
  return reading && reading.chart === chart
    ? (reading.column.from + reading.column.to) / 2 : undefined;
}

function readAtTime(chart, seconds) {
  showColumn(chart, columnsOf(chart).find(column => column.to >= seconds));
}

// Returns whether the key is one that moves the tip.
function readByKey(chart, key) {
  const columns = columnsOf(chart), last = columns.length - 1, leap = Math.ceil(last / 10);
  const at = reading && reading.chart === chart
    ? columns.findIndex(column => column.right >= reading.column.right) : -1;
  const next = {ArrowLeft: at - 1, ArrowRight: at + 1, PageUp: at - leap, PageDown: at + leap,
                Home: 0, End: last}[key];
  if (next !== undefined) showColumn(chart, columns[clamp(next, 0, last)]);
  return next !== undefined;
}
