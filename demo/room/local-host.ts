import { type PoseClip, readPoseClip } from 'posewire/recording';
import { createHost, type Host } from 'posewire/relay';
import runUrl from '../../fixtures/run.pose?url';
import walkUrl from '../../fixtures/walk.pose?url';
import { serveGame } from './game-server.js';
import { DECLARATIONS } from './rules.js';

async function loadClip(url: string): Promise<PoseClip> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`The bots' motion could not be loaded: ${url} gave ${response.status}.`);
  return readPoseClip(await response.arrayBuffer());
}

/** The relay and the game's server side, in this page. It runs only while somebody is connected to it. */
export async function createLocalHost(): Promise<Host> {
  const [walk, run] = await Promise.all([loadClip(walkUrl), loadClip(runUrl)]);
  const host = createHost(DECLARATIONS);
  serveGame(host, { walk, run });
  return host;
}
