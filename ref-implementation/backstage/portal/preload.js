// Node runs this before Backstage. It makes three changes for which the published image has no setting.
const http = require('http');
const Module = require('module');
const url = require('url');

// The image's Terraform back end lets whoever has signed in, a guest too, list the pod's directories and
// read its JSON files. It is closed here and not at the ingress, which other pods need not pass through.
function isForTerraform(request) {
  try {
    // Express finds the path with this parser, ignores its case, and decodes nothing before it routes.
    return /^\/+api\/+terraform(?![\w-])/i.test(url.parse(request.url).pathname);
  } catch {
    return true;
  }
}

const { emit } = http.Server.prototype;
http.Server.prototype.emit = function (event, ...args) {
  const [request, response] = args;
  if (event !== 'request' || !isForTerraform(request)) return emit.call(this, event, ...args);
  response.writeHead(404).end();
  return true;
};

// Gitea keeps a PKCE challenge in the browser's session, and demands its verifier of the next client that the
// user consents to. Argo Workflows cannot send one. So Backstage, which has a client secret, sends no challenge.
function withoutPKCE(loaded) {
  class Strategy extends loaded.Strategy {
    constructor(options, verify) {
      super({ ...options, usePKCE: false }, verify);
    }
  }
  return { ...loaded, Strategy };
}

// An image of one's own may lack what the action needs, and must start all the same.
function withRetirement(loaded, load) {
  function createBackend(...args) {
    const backend = loaded.createBackend(...args);
    try {
      backend.add(require('./retire.js')(load));
    } catch (error) {
      console.warn(`there is no action idpbuilder:retire-service: ${error}`);
    }
    return backend;
  }
  return { ...loaded, createBackend };
}

const { require: load } = Module.prototype;
Module.prototype.require = function (name) {
  const loaded = load.call(this, name);
  if (name === 'openid-client' && loaded.Strategy) return withoutPKCE(loaded);
  if (name === '@backstage/backend-defaults') return withRetirement(loaded, other => load.call(this, other));
  return loaded;
};
