import { execFile } from 'node:child_process';
import { networkInterfaces } from 'node:os';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { withLoopbackOnly } from '../../scripts/network-namespace.js';

/** Lets Chromium make data channels on loopback. */
export const LOOPBACK_WEBRTC_ARGS = [
  '--allow-loopback-in-peer-connection',
  '--disable-features=WebRtcHideLocalIpsWithMdns',
];

/**
 * ICE uses every address that it can find. So `suite` runs only where loopback is all there is, and anywhere else the
 * test file at `fileUrl` runs itself again in such a place.
 */
export function describeOnLoopback(title: string, fileUrl: string, suite: () => void) {
  const isolated = Object.values(networkInterfaces())
    .flat()
    .every((entry) => entry!.internal);
  if (isolated) return void describe(title, suite);
  test(`${title}, in a network namespace with only loopback`, { timeout: 600_000 }, async ({ skip }) => {
    const vitest = fileURLToPath(new URL('../../node_modules/vitest/vitest.mjs', import.meta.url));
    const command = withLoopbackOnly([process.execPath, vitest, 'run', '--no-color', fileURLToPath(fileUrl)]);
    if (!command) return skip('this system allows no network namespace');
    const { stdout } = await promisify(execFile)(...command).catch((error) => expect.fail(error.stdout + error.stderr));
    expect(stdout).toMatch(/Tests +\d+ passed \(/);
  });
}
