import { basename } from 'node:path';
import type { Plugin } from 'vite';

const PAGES = { 'index.html': 'Compare', 'room.html': 'Room', 'entities.html': 'Entities' };

const LOGO =
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" width="24" height="24" aria-hidden="true">' +
  '<path d="M4 18 9.5 7 15 16 20 6" fill="none" stroke="#3ddc97" stroke-width="2" stroke-linejoin="round"/>' +
  '<g fill="#3ddc97"><circle cx="4" cy="18" r="2.6"/><circle cx="9.5" cy="7" r="2.6"/>' +
  '<circle cx="15" cy="16" r="2.6"/><circle cx="20" cy="6" r="2.6"/></g></svg>';

const HEAD = `
    <meta charset="utf-8" />
    <meta name="viewport" content="width=device-width, initial-scale=1" />
    <link rel="icon" href="data:image/svg+xml,${encodeURIComponent(LOGO)}" />
    <link rel="stylesheet" href="./common/site.css" />`;

function header(current: string): string {
  const links = Object.entries(PAGES).map(
    ([file, title]) => `<a href="./${file}"${file === current ? ' aria-current="page"' : ''}>${title}</a>`,
  );
  return `
    <header class="site-header">
      <a class="brand" href="./index.html">${LOGO}posewire</a>
      <nav aria-label="Playground">${links.join('')}</nav>
    </header>`;
}

/** Gives every page the same head, style sheet and navigation, as static HTML. */
export function pageShell(): Plugin {
  return {
    name: 'playground-shell',
    transformIndexHtml: {
      order: 'pre',
      handler: (html, { filename }) =>
        html.replace('<head>', `$&${HEAD}`).replace(/<body[^>]*>/, `$&${header(basename(filename))}`),
    },
  };
}
