import { byId } from './dom.js';
import { watchPipelines } from './pipelines.js';
import { startWorkbench } from './workbench.js';

function setUpTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const isDark = () => (localStorage.getItem('theme') ?? (system.matches && 'dark')) === 'dark';
  const apply = () => {
    document.documentElement.dataset.theme = isDark() ? 'dark' : 'light';
    byId('theme').textContent = isDark() ? 'Light theme' : 'Dark theme';
  };
  byId('theme').onclick = () => {
    localStorage.setItem('theme', isDark() ? 'light' : 'dark');
    apply();
  };
  system.onchange = apply;
  apply();
}

function showPage() {
  const current = location.hash === '#pipelines' ? 'pipelines' : 'workbench';
  for (const link of document.querySelectorAll('nav a')) {
    const page = link.hash.slice(1);
    byId(`${page}-page`).hidden = page !== current;
    link.ariaCurrent = page === current ? 'page' : null;
    if (page === current) document.title = `${link.textContent} · lariat`;
  }
  watchPipelines(current === 'pipelines');
}

setUpTheme();
addEventListener('hashchange', showPage);
showPage();
startWorkbench();
