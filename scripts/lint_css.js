// Checks the syntax of style sheets, and each value against its property: lint_css.js FILE...
const fs = require('fs');
// css-tree does not know this property of SVG.
const css = require('css-tree').fork({properties: {'vector-effect': 'none | non-scaling-stroke'}});

function lint(file) {
  const report = (line, message) => {
    console.error(`${file}:${line}: ${message}`);
    process.exitCode = 1;
  };
  const sheet = css.parse(fs.readFileSync(file, 'utf8'), {
    positions: true,
    onParseError: error => report(error.line, error.message),
  });
  css.walk(sheet, {
    visit: 'Declaration',
    enter({property, value, loc}) {
      // The value of a variable is known only in the browser, so only the property is checked.
      const hasVariable = css.generate(value).includes('var(');
      const error = hasVariable ? css.lexer.checkPropertyName(property)
                                : css.lexer.matchProperty(property, value).error;
      if (error && !property.startsWith('--'))
        report(loc.start.line, `${property}: ${error.message}`);
    },
  });
}

process.argv.slice(2).forEach(lint);
