import { launchChromium, servePage } from '../../test/support/browser.js';
import type { Suite } from '../suite.js';

export const suite: Suite = {
  about: 'the predictive codec and the crowd of 100, in Chromium',
  async run() {
    const site = await servePage(new URL('../chromium/', import.meta.url));
    const browser = await launchChromium();
    try {
      const page = await browser.newPage();
      await page.goto(site.url);
      const row = await page.evaluate<Record<string, number>>('measure()');
      const note = `Chromium ${browser.version()}. The mean over the 72-bone fixtures, timed as in the speed and crowd suites.`;
      return { tables: [{ title: 'In the browser', rows: [row], note }], targets: [] };
    } finally {
      await browser.close();
      await site.close();
    }
  },
};
