import type { Browser } from 'playwright-core';
import { expect } from 'vitest';
import { watchForFaults } from './playground.js';
import { spareWebGl } from './sparing-webgl.js';

/** Opens the Compare page on a clock that only the test advances. */
export async function openCompare(browser: Browser, url: string, viewport = { width: 1000, height: 700 }) {
  const page = await browser.newPage({ viewport });
  const faults = watchForFaults(page, url);
  await page.addInitScript(spareWebGl);
  await page.addInitScript(() => {
    let waiting: FrameRequestCallback[] = [];
    let nowMs = 0;
    window.requestAnimationFrame = (callback) => waiting.push(callback);
    (window as any).nextFrame = (elapsedMs: number) => {
      const due = waiting;
      waiting = [];
      nowMs += elapsedMs;
      for (const callback of due) callback(nowMs);
    };
  });
  await page.goto(url);
  const waitForSummary = () =>
    page.waitForSelector('#summary[aria-busy="false"]', { state: 'attached', timeout: 120_000 });
  await waitForSummary();

  const run = (seconds: number) =>
    page.evaluate((frames) => {
      for (let frame = 0; frame < frames; frame++) (window as any).nextFrame(250);
    }, 4 * seconds);

  return {
    page,
    faults,
    run,
    waitForSummary,

    /** Sets controls by their names, and waits until the streams have been told. */
    async set(values: Record<string, string | number | boolean>) {
      await page.evaluate(async (values) => {
        for (const [name, value] of Object.entries(values)) {
          const control = (document.forms.namedItem('settings')!.elements.namedItem(name) as any)!;
          control[typeof value === 'boolean' ? 'checked' : 'value'] = value;
          (control instanceof RadioNodeList ? control[0] : control).dispatchEvent(
            new Event('input', { bubbles: true }),
          );
        }
        // Timers fire in order, so this one follows the page's own settling time.
        await new Promise((resolve) => setTimeout(resolve, 150));
      }, values);
    },

    async pick(title: string) {
      await page.evaluate(() => document.querySelector('#summary')!.removeAttribute('aria-busy'));
      await page.selectOption('#clip', { label: title });
      await waitForSummary();
    },

    text: async (pane: string, name: string) =>
      (await page.textContent(`[data-pane="${pane}"] [data-figure="${name}"]`))!,

    async figure(pane: string, name: string) {
      const value = parseFloat((await this.text(pane, name)).replaceAll(',', ''));
      expect(value, `${pane} ${name}`).not.toBeNaN();
      return value;
    },

    /** For each pane, which of its pixels are bright (the floor and the sky are dark), and how many are of each hue. */
    look: (paneCount = 3) =>
      page.evaluate((paneCount) => {
        Object.assign(window, { looking: true });
        (window as any).nextFrame(0);
        Object.assign(window, { looking: false });
        const canvas = document.querySelector<HTMLCanvasElement>('#stage canvas')!;
        return Array.from({ length: paneCount }, (_, pane) => {
          const copy = new OffscreenCanvas(100, 120).getContext('2d')!;
          const width = canvas.width / paneCount;
          copy.drawImage(canvas, pane * width, 0, width, canvas.height, 0, 0, 100, 120);
          const { data } = copy.getImageData(0, 0, 100, 120);
          const found = { bright: [] as number[], red: 0, green: 0, blue: 0 };
          for (let at = 0; at < data.length; at += 4) {
            const [red, green, blue] = data.subarray(at, at + 3);
            if (Math.max(red, green, blue) > 110) found.bright.push(at / 4);
            if (red > 110 && red > 1.8 * green) found.red++;
            if (green > 110 && green > 1.8 * red) found.green++;
            if (blue > 130 && blue > 1.3 * green) found.blue++;
          }
          return found;
        });
      }, paneCount),
  };
}

/** How alike two silhouettes are: the pixels in both over the pixels in either. */
export function overlap(a: { bright: number[] }, b: { bright: number[] }): number {
  const either = new Set([...a.bright, ...b.bright]).size;
  return (a.bright.length + b.bright.length - either) / either;
}
