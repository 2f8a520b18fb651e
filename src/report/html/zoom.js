// Choosing the time that all charts over time show, and the way back.
/* global element, shape, button, clamp, hasClock, clockText, timeText */
/* global charts, view, isZoomed, drawChart, placeBar */
/* global hideReadout, shareAtPointer, readSeconds, readAtTime */
/* exported addZoom, zoomByKey */

const MIN_VIEW_SECONDS = 0.1, MIN_DRAG_PIXELS = 6, MIN_EVENT_MARGIN_SECONDS = 3;

const timeCharts = charts.filter(chart => chart.isOverTime);
const earlierViews = [];
const rangeText = element('span', {role: 'status'});
const zoomBar = element('div', {id: 'zoom', class: 'controls', hidden: ''}, rangeText,
                        button(zoomBack, 'Back'), button(showWholeRun, 'Whole run'));

// While a pointer is down: where it began, and a mark in each chart.
let drag = null;

function showRange(from, to) {
  Object.assign(view, {from, to});
  hideReadout();
  timeCharts.forEach(drawChart);
  // Keyboard focus must not be lost with the bar.
  if (!isZoomed() && zoomBar.contains(document.activeElement))
    (timeCharts.find(chart => chart.plot.getBoundingClientRect().bottom > 0) || timeCharts[0])
      .plot.focus({preventScroll: true});
  zoomBar.hidden = !isZoomed();
  rangeText.textContent = `Showing ${timeText(from, view.end)} to ${timeText(to, view.end)}` +
    (hasClock ? `, ${clockText(from).slice(0, 8)} to ${clockText(to).slice(0, 8)} UTC` : '');
}

// The range keeps its length if it has to be moved into the run.
function zoomTo(from, to) {
  const length = Math.min(Math.max(to - from, MIN_VIEW_SECONDS), view.end);
  from = clamp((from + to - length) / 2, 0, view.end - length);
  if (from === view.from && from + length === view.to) return;
  earlierViews.push([view.from, view.to]);
  showRange(from, from + length);
}

function zoomBack() {
  if (earlierViews.length) showRange(...earlierViews.pop());
}

function showWholeRun() {
  earlierViews.length = 0;
  showRange(0, view.end);
}

// ---- Dragging ----

function draggedShares(chart, event) {
  return [drag.share, shareAtPointer(chart, event)].sort((a, b) => a - b);
}

function endDrag() {
  if (drag) drag.marks.forEach(mark => mark.remove());
  drag = null;
}

function followDrags(chart) {
  const {plot} = chart;
  plot.classList.add('zoomable');
  plot.addEventListener('pointerdown', event => {
    endDrag();
    if (event.button !== 0 || !event.isPrimary) return;
    plot.setPointerCapture(event.pointerId);
    const marks = timeCharts.map(({frame}) =>
      frame.appendChild(shape('rect', {class: 'selection', height: '100%'})));
    drag = {x: event.clientX, share: shareAtPointer(chart, event), marks};
  });
  plot.addEventListener('pointermove', event => {
    if (drag) drag.marks.forEach(mark => placeBar(mark, ...draggedShares(chart, event)));
  });
  plot.addEventListener('pointerup', event => {
    if (drag && Math.abs(event.clientX - drag.x) >= MIN_DRAG_PIXELS)
      zoomTo(...draggedShares(chart, event).map(at => view.from + at * (view.to - view.from)));
    endDrag();
  });
  plot.addEventListener('pointercancel', endDrag);
  plot.addEventListener('dblclick', showWholeRun);
}

// ---- Keys and buttons ----

// Returns whether the key is one that zooms or moves the view.
function zoomByKey(chart, {key, shiftKey}) {
  const half = (view.to - view.from) / 2, middle = view.from + half, read = readSeconds(chart);
  const centre = read === undefined ? middle : read;
  if (shiftKey && key === 'ArrowLeft') zoomTo(view.from - half, middle);
  else if (shiftKey && key === 'ArrowRight') zoomTo(middle, view.to + half);
  else if (key === '+' || key === '=') zoomTo(centre - half / 2, centre + half / 2);
  else if (key === '-') zoomTo(centre - 2 * half, centre + 2 * half);
  else return false;
  if (read !== undefined) readAtTime(chart, read);
  return true;
}

function addEventButton(row) {
  const from = Number(row.dataset.from), to = Number(row.dataset.to), cell = row.firstChild;
  const margin = Math.max(MIN_EVENT_MARGIN_SECONDS, to - from);
  const zoom = button(() => {
    zoomTo(Math.max(0, from - margin), Math.min(view.end, to + margin));
    timeCharts[0].card.scrollIntoView();
    timeCharts[0].plot.focus({preventScroll: true});
  }, ...cell.childNodes);
  zoom.title = 'Zoom to this event';
  cell.append(zoom);
}

function clockSwitch() {
  const box = element('input', {type: 'checkbox'});
  box.addEventListener('change', () => {
    view.showsClock = box.checked;
    timeCharts.forEach(drawChart);
  });
  return element('label', {}, box, 'Time of day, UTC');
}

function addZoom() {
  if (timeCharts.length === 0) return;
  timeCharts.forEach(followDrags);
  document.querySelectorAll('tr[data-from]').forEach(addEventButton);
  document.querySelector('main').append(zoomBar);
  timeCharts[0].card.before(element('div', {class: 'controls note wide'},
    'Drag across a chart to zoom, and click in a legend to hide a line. ' +
    'Keys: arrows read, + and − zoom, Esc shows all.', hasClock ? clockSwitch() : ''));
  addEventListener('keydown', ({key}) => {
    if (key !== 'Escape') return;
    if (drag) endDrag();
    else showWholeRun();
  });
}
