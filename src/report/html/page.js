// Makes the page answer to pointer and keys. Without scripts it is whole, but stands still.
/* global button, charts, drawChart, addZoom, zoomByKey, addConfigButtons */
/* global prepareReadout, hideReadout, readAtPointer, readByKey */

function addLineSwitch(chart, line) {
  const control = button(() => {
    line.isOn = !line.isOn;
    control.setAttribute('aria-pressed', line.isOn);
    drawChart(chart);
  }, ...line.entry.childNodes);
  control.setAttribute('aria-pressed', true);
  line.entry.append(control);
}

function makeFocusable(node, role, label) {
  node.tabIndex = 0;
  node.setAttribute('role', role);
  node.setAttribute('aria-label', label);
}

function titleOf(node) {
  const title = node.closest('.card').querySelector('h3');
  return title ? title.textContent : 'Table';
}

function bringToLife(chart) {
  const {plot} = chart;
  prepareReadout(chart);
  for (const line of chart.lines.filter(each => each.entry)) addLineSwitch(chart, line);
  makeFocusable(plot, 'application', `${titleOf(plot)}. The arrow keys read its values.`);
  plot.addEventListener('pointermove', event => readAtPointer(chart, event));
  plot.addEventListener('pointerdown', event => readAtPointer(chart, event));
  // A finger leaves as soon as it is lifted, and its tip should stay.
  plot.addEventListener('pointerleave', event => event.pointerType === 'touch' || hideReadout());
  plot.addEventListener('blur', hideReadout);
  plot.addEventListener('keydown', event => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (chart.isOverTime && zoomByKey(chart, event) || readByKey(chart, event.key))
      event.preventDefault();
  });
}

// Only what has more to show takes a stop of the Tab key.
function markScrollingAreas() {
  for (const area of document.querySelectorAll('.scroll')) {
    if (area.scrollWidth > area.clientWidth || area.scrollHeight > area.clientHeight)
      makeFocusable(area, 'region', titleOf(area));
    else
      area.removeAttribute('tabindex');
  }
}

charts.forEach(bringToLife);
addZoom();
document.querySelectorAll('pre[data-file-name]').forEach(addConfigButtons);
markScrollingAreas();
addEventListener('resize', () => {
  markScrollingAreas();
  charts.forEach(drawChart);
});
addEventListener('scroll', hideReadout);
addEventListener('keydown', event => event.key === 'Escape' && hideReadout());
