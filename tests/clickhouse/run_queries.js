// Usage: node run_queries.js DATA_FOLDER CONFIG_FILE QUERY...
// Runs the queries in an embedded ClickHouse, and prints their results as TSV.
'use strict';

const chdb = require('chdb');

const [folder, config, ...queries] = process.argv.slice(2);
const clickhouse = new chdb.Session(folder, {connectionArgs: [`--config-file=${config}`]});
try {
  for (const query of queries) {
    process.stdout.write(clickhouse.query(query, 'TSV'));
  }
} finally {
  clickhouse.close();
}
