// Making elements. Data only ever becomes text nodes and attribute values.
/* exported element, shape, button, percent */

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function element(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function shape(tag, attributes, ...children) {
  return filled(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

function button(onClick, ...children) {
  const node = element('button', {type: 'button'}, ...children);
  node.addEventListener('click', onClick);
  return node;
}

function percent(share) {
  return `${(100 * share).toFixed(2)}%`;
}
