// Serves the playground and its relay on loopback. `npm start -- [--port N] [--no-open]`
import { parseArgs } from 'node:util';
import { startPlayground } from './playground-server.js';

const DEFAULT_PORT = 5173;

/** A desktop to open a browser on: not CI, not a remote shell, and on Linux a display. */
function hasDesktop({ CI, SSH_CONNECTION, DISPLAY, WAYLAND_DISPLAY, WSL_DISTRO_NAME }: NodeJS.ProcessEnv): boolean {
  if (CI || SSH_CONNECTION) return false;
  return process.platform !== 'linux' || Boolean(DISPLAY || WAYLAND_DISPLAY || WSL_DISTRO_NAME);
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new RangeError(`the port must be a whole number from 0 to 65535, got "${text}"`);
}

async function main(): Promise<void> {
  const { values } = parseArgs({ options: { port: { type: 'string' }, 'no-open': { type: 'boolean' } } });
  const chosenPort = values.port ?? (process.env.PORT || undefined);
  const { site } = await startPlayground({
    port: chosenPort === undefined ? DEFAULT_PORT : parsePort(chosenPort),
    // A port that was asked for is that one or none. The default gives way to the next free one.
    strictPort: chosenPort !== undefined,
  });
  console.log(`posewire playground: ${site.resolvedUrls!.local[0]}\nPress Ctrl+C to stop.`);
  if (!values['no-open'] && hasDesktop(process.env)) site.openBrowser();
}

try {
  await main();
} catch (error) {
  console.error(`The playground did not start: ${(error as Error).message}`);
  process.exit(1);
}
