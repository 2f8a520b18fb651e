// Buttons that copy a config, or save it as a file.
/* global element, button */
/* exported addConfigButtons */

// A page that is served over plain HTTP has no clipboard object, but may copy a selection.
async function copyText(node) {
  try {
    await navigator.clipboard.writeText(node.textContent);
    return true;
  } catch (error) {
    getSelection().selectAllChildren(node);
    return document.execCommand('copy');
  }
}

function saveText(node, fileName) {
  const href = URL.createObjectURL(new Blob([node.textContent], {type: 'application/yaml'}));
  element('a', {href, download: fileName}).click();
}

function addConfigButtons(config) {
  const {fileName} = config.dataset, status = element('span', {class: 'note', role: 'status'});
  const copy = async () => {
    status.textContent = await copyText(config) ? 'Copied.' : 'It is selected; copy it by hand.';
  };
  config.before(element('div', {class: 'controls'}, button(copy, 'Copy the config'),
                        button(() => saveText(config, fileName), `Save as ${fileName}`), status));
}
