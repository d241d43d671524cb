// Shows the two files that follow.sh keeps. All that they hold is put on the page as text.
const byId = id => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A package may give a link any scheme.
function link(url, ...children) {
  return /^https?:\/\//.test(url) ? element('a', { href: url }, ...children) : element('span', {}, ...children);
}

async function read(file) {
  try {
    return await (await fetch(file, { cache: 'no-store', signal: AbortSignal.timeout(5000) })).json();
  } catch {
    return undefined;
  }
}

function showPlatform(platform) {
  byId('cluster').textContent = platform.cluster;
  const card = ({ name, url }) => element('li', {}, link(url, name, element('small', {}, url.replace(/^\w+:\/\//, ''))));
  byId('links').replaceChildren(...platform.links.map(card));
  document.querySelectorAll('.flag').forEach(node => (node.textContent = platform.flag));
  byId('one-login').hidden = byId('one-password').hidden = !platform.oneLogin;
  byId('trust').hidden = location.protocol !== 'https:';
}

function applicationsOf(table) {
  const column = name => table.columnDefinitions.findIndex(definition => definition.name === name);
  return (table.rows ?? []).map(({ cells }) => {
    const [name, health, sync] = ['Name', 'Health Status', 'Sync Status'].map(title => cells[column(title)] || 'Unknown');
    const tone = { Healthy: 'good', Suspended: 'good', Degraded: 'bad' }[health] ?? 'busy';
    return { name, health, sync, tone, well: tone === 'good' && sync === 'Synced' };
  });
}

function showApplications(platform, applications) {
  const cell = (className, content) => element('td', { className }, content);
  const row = ({ name, health, sync, tone }) =>
    element('tr', {},
      cell('', link(`${platform.argocd}/applications/argocd/${encodeURIComponent(name)}`, name)),
      cell(tone, health),
      cell(sync === 'Synced' ? 'good' : 'busy', sync));
  byId('applications').replaceChildren(...applications.map(row));
  byId('health').hidden = applications.length === 0;
}

function summary(platform, applications) {
  const status = `idpbuilder status${platform?.flag ?? ''}`;
  if (platform && !platform.showsHealth) return `Other machines can reach this page, so health is left to ${status}.`;
  if (!platform || !applications) return `The platform's state cannot be read now. Try ${status}.`;
  const unwell = applications.filter(({ well }) => !well).length;
  if (unwell > 0) return `Not synced and healthy: ${unwell} of ${applications.length} Applications. ${status} says why.`;
  return applications.length > 0 ? 'Argo CD finds every Application synced and healthy.' : 'There is no Application yet.';
}

let shown;
async function refresh() {
  const text = (await read('links.json'))?.items?.[0]?.data['platform.json'];
  const platform = text && JSON.parse(text);
  const table = platform?.showsHealth ? await read('applications.json') : undefined;
  const applications = table && applicationsOf(table);
  // Drawing the same again would take the focus from a link.
  const state = JSON.stringify([text, applications]);
  if (state === shown) return;
  shown = state;
  if (platform) showPlatform(platform);
  showApplications(platform, applications ?? []);
  byId('summary').textContent = summary(platform, applications);
}

setInterval(() => document.hidden || refresh(), 3000);
refresh();
