// Bundles app.jsx into the directory of the first argument, laid out as Backstage's app back end expects.
import { build } from 'esbuild';
import { writeFileSync } from 'node:fs';

const dist = process.argv[2];
await build({
  entryPoints: ['app.jsx'],
  outdir: `${dist}/static`,
  publicPath: '/static',
  bundle: true,
  minify: true,
  logLevel: 'error',
  loader: { '.svg': 'file', '.png': 'file', '.woff': 'file', '.woff2': 'file' },
  // The back end writes the settings into the bundle when it starts.
  define: { 'process.env.APP_CONFIG': '[]', 'process.env.NODE_ENV': '"production"', global: 'window' },
  banner: { js: 'window.process = { env: {}, platform: "browser", version: "", versions: {} };' },
});
writeFileSync(
  `${dist}/index.html`,
  `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Backstage</title><link rel="icon" href="data:,"><div id="root"></div><script src="/static/app.js"></script>`,
);

// The back end gives the page only the settings that this marks.
const shown = { type: 'string', visibility: 'frontend' };
const having = properties => ({ type: 'object', properties });
const value = having({
  app: having({ title: shown, baseUrl: shown }),
  organization: having({ name: shown }),
  backend: having({ baseUrl: shown }),
  auth: having({ environment: shown }),
  integrations: having({ gitea: { type: 'array', items: having({ host: shown, baseUrl: shown }) } }),
});
const schema = { backstageConfigSchemaVersion: 1, schemas: [{ path: 'app', value }] };
writeFileSync(`${dist}/.config-schema.json`, JSON.stringify(schema));
