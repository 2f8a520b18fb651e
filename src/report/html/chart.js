// The charts as the page has them, and drawing those over time anew for the part that is in view.
/* global shape, percent, clamp, valueAxis, timeTicks */
/* exported charts, view, isZoomed, timeShare, stepsInView, drawChart, placeBar */

const PLOT_UNITS = 10000, MIN_NAMED_SHARE = 0.2;

// chart_data.h describes the runs.
function readSteps(json) {
  return JSON.parse(json).flatMap(([start, width, ...values]) => values.map((value, i) => (
    {from: start + i * width, to: start + (i + 1) * width, value})));
}

function readLine(entry, plot) {
  const {line, steps, detail} = entry.dataset;
  return {
    entry,
    label: entry.textContent,
    swatch: entry.firstChild,
    groups: [...plot.querySelectorAll(`g[data-line="${line}"]`)],
    isBand: entry.firstChild.matches('.band'),
    isOn: true,
    steps: readSteps(steps || '[]'),
    detail: detail && readSteps(detail),
  };
}

// A lane of roles is a line whose values are words.
function readLane(lane) {
  const steps = [...lane.querySelectorAll('[data-from]')].map(bar => ({
    bar,
    from: Number(bar.dataset.from),
    to: Number(bar.dataset.to),
    value: bar.querySelector('text').textContent,
  }));
  return {label: lane.firstChild.textContent, groups: [], isOn: true, steps};
}

function readChart(plot) {
  const card = plot.closest('.card'), frame = plot.querySelector('.frame');
  const entries = [...card.querySelectorAll('li[data-line]')];
  return {
    card,
    plot,
    frame,
    kind: plot.dataset.kind,
    isOverTime: 'endSeconds' in plot.dataset,
    lines: [...entries.map(entry => readLine(entry, plot)),
            ...[...plot.querySelectorAll('.lane')].map(readLane)],
  };
}

const charts = [...document.querySelectorAll('.plot')].map(readChart);

// The seconds that all charts over time show.
const view = {from: 0, showsClock: false};
view.to = view.end = Math.max(0, ...charts.map(chart => chart.plot.dataset.endSeconds || 0));

function isZoomed() {
  return view.from > 0 || view.to < view.end;
}

function timeShare(seconds) {
  return clamp((seconds - view.from) / (view.to - view.from), 0, 1);
}

function stepsInView(line) {
  return (isZoomed() && line.detail || line.steps)
    .filter(step => step.to > view.from && step.from < view.to);
}

// Lays a rectangle over a part of the width.
function placeBar(bar, left, right) {
  bar.setAttribute('x', percent(left));
  bar.setAttribute('width', percent(right - left));
}

// ---- Drawing ----

function plotX(seconds) {
  return Math.round(PLOT_UNITS * timeShare(seconds));
}

function traceSteps(steps, axis, isClosed) {
  const isJoined = i => i > 0 && i < steps.length && steps[i - 1].to + 1e-6 >= steps[i].from;
  return steps.map((step, i) => {
    const y = Math.round(PLOT_UNITS * (1 - axis.share(step.value)));
    return (isJoined(i) ? '' : `M${plotX(step.from)} ${isClosed ? PLOT_UNITS : y}`) +
      `V${y}H${plotX(step.to)}` + (isClosed && !isJoined(i + 1) ? `V${PLOT_UNITS}Z` : '');
  }).join('');
}

function traceBands(steps) {
  return steps.map(step => `M${plotX(step.from)} 0V${PLOT_UNITS}H${plotX(step.to)}V0Z`).join('');
}

function valuedSteps(line) {
  return stepsInView(line).filter(step => step.value !== null);
}

// The untouched chart keeps its first axis, which it may share with its neighbour.
function fitValues({kind, lines, plot}) {
  if (!isZoomed() && lines.every(line => line.isOn))
    return valueAxis(kind, Number(plot.dataset.least), Number(plot.dataset.most));
  const values = lines.filter(line => line.isOn).flatMap(valuedSteps).map(step => step.value);
  return valueAxis(kind, values.reduce((a, b) => Math.min(a, b), Infinity),
                   values.reduce((a, b) => Math.max(a, b), 0));
}

function drawLines(chart) {
  const axis = fitValues(chart), unit = chart.card.querySelector('.unit');
  unit.textContent =
    unit.textContent.replace(/(, log scale)?$/, axis.isLogarithmic ? ', log scale' : '');
  chart.frame.querySelector('.y-axis').replaceChildren(...axis.ticks.flatMap(({value, text}) => {
    const y = percent(1 - axis.share(value));
    return [shape('line', {x2: '100%', y1: y, y2: y}),
            shape('text', {class: 'y', x: -8, y, dy: 4}, text)];
  }));
  for (const line of chart.lines)
    for (const path of line.groups.flatMap(group => [...group.querySelectorAll('path')]))
      path.setAttribute('d', line.isBand ? traceBands(stepsInView(line))
        : traceSteps(valuedSteps(line), axis, path.matches('.area')));
}

function drawLanes(chart) {
  for (const {bar, from, to} of chart.lines.flatMap(line => line.steps)) {
    placeBar(bar, timeShare(from), timeShare(to));
    bar.classList.toggle('unnamed', timeShare(to) - timeShare(from) < MIN_NAMED_SHARE);
  }
}

function drawTimeAxis({frame}) {
  const ticks = timeTicks(view, frame.clientWidth);
  frame.querySelector('.x-axis').replaceChildren(...ticks.flatMap(({value, text}, i) => {
    const x = percent(timeShare(value)), isSpare = ticks.length > 6 && i % 2;
    return [shape('line', {x1: x, x2: x, y2: '100%'}),
            shape('text', {class: isSpare ? 'x spare' : 'x', x, y: '100%', dy: 18}, text)];
  }));
}

function drawChart(chart) {
  for (const line of chart.lines)
    for (const group of line.groups) group.classList.toggle('off', !line.isOn);
  if (!chart.isOverTime) return;
  drawTimeAxis(chart);
  if (chart.kind) drawLines(chart);
  else drawLanes(chart);
}
