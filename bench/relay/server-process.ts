import { fork } from 'node:child_process';
import { once } from 'node:events';
import type { Scenario } from './scenario.js';

const PROGRAMS: Partial<Record<Scenario['carrier'], string>> = {
  websocket: 'relay',
  webrtc: 'relay',
  'forward-coded': 'forwarding',
  'forward-raw': 'forwarding',
  floor: 'floor',
};

/** A server in a process of its own. */
export interface ServerProcess {
  readonly url: string;
  /** Sends a request, and gives the next answer. */
  ask<Answer>(request: object | string): Promise<Answer>;
  stop(): Promise<void>;
}

/** Starts the server that a scenario is for. */
export async function startServer(
  scenario: Pick<Scenario, 'carrier' | 'players' | 'tiered'>,
  natsUrl = '',
): Promise<ServerProcess> {
  const file = `${PROGRAMS[scenario.carrier]}-process.ts`;
  const child = fork(new URL(file, import.meta.url), [JSON.stringify(scenario), natsUrl], {
    stdio: ['ignore', 2, 2, 'ipc'],
  });
  const exited = once(child, 'exit');
  const next = async <Answer>(): Promise<Answer> => {
    const died = exited.then(([code, signal]) => Promise.reject(new Error(`${file} ended with ${code ?? signal}`)));
    return (await Promise.race([once(child, 'message'), died]))[0] as Answer;
  };
  return {
    url: await next(),
    ask(request) {
      child.send(request);
      return next();
    },
    async stop() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}
