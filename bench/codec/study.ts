// Drives the feasibility study that the speed targets are set against. It is no part of this repository.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Pose, Rig } from 'posewire/codec';
import type { PoseClip } from 'posewire/recording';
import { TIMED_FRAMES } from './stream-runs.js';

const MAX_ERROR_METRES = 0.001;
/** The ages of the references that the study trains its tables on. */
const TRAINING_AGES = [1, 1, 4];

type References = readonly [Int32Array, Int32Array, Int32Array];

interface StudyLattice {
  readonly frameLength: number;
  quantize(pose: Pose, previous: Int32Array, out: Int32Array): void;
  restore(frame: Int32Array, out: Pose): void;
}

interface Study {
  createLattice(rig: Rig, maxError: number): StudyLattice;
  createCounts(): unknown;
  createCounter(counts: unknown): unknown;
  createTables(counts: unknown): unknown;
  walk(coder: unknown, frame: Int32Array, a: Int32Array, b: Int32Array, c: Int32Array, age: number): void;
  Writer: new (tables: unknown) => { finish(): Uint8Array };
  Reader: new (tables: unknown) => { open(packet: Uint8Array): unknown };
}

/** The study's codec in the folder `study` beside the motion folder, if it is there. */
export async function importStudy(motionDir: string | undefined): Promise<Study | undefined> {
  const path = motionDir && join(motionDir, '..', 'study', 'predictive.mjs');
  return path && existsSync(path) ? import(pathToFileURL(path).href) : undefined;
}

function quantizeClip(
  study: Study,
  { rig, frames: poses }: PoseClip,
): { lattice: StudyLattice; frames: Int32Array[]; referencesOf(tick: number, age: number): References } {
  const lattice = study.createLattice(rig, MAX_ERROR_METRES);
  const rest = new Int32Array(lattice.frameLength);
  const frames = poses.map(() => rest.slice());
  poses.forEach((pose, tick) => lattice.quantize(pose, frames[tick - 1] ?? rest, frames[tick]!));
  const orFirst = (tick: number): Int32Array => frames[Math.max(0, tick)]!;
  const referencesOf = (tick: number, age: number): References =>
    tick < age ? [rest, rest, rest] : [orFirst(tick - age), orFirst(tick - age - 1), orFirst(tick - age - 2)];
  return { lattice, frames, referencesOf };
}

/**
 * Trains the study on the clips and gives the work to time for each, as the study times itself: its references are
 * found beforehand, and it has no header, checks or stream state.
 */
export function studyWork(study: Study, clips: readonly PoseClip[]): { encode(): void; decode(): void }[] {
  const { walk } = study;
  const quantized = clips.map((clip) => quantizeClip(study, clip));
  const counts = study.createCounts();
  for (const { frames, referencesOf } of quantized) {
    for (const age of TRAINING_AGES) {
      frames.forEach((frame, tick) => walk(study.createCounter(counts), frame, ...referencesOf(tick, age), age));
    }
  }
  const tables = study.createTables(counts);
  const writer = new study.Writer(tables);
  const reader = new study.Reader(tables);

  return quantized.map(({ lattice, frames, referencesOf }, index) => {
    const poses = clips[index]!.frames.slice(0, TIMED_FRAMES);
    const references = poses.map((_, tick) => referencesOf(tick, 1));
    const scratch = frames[0]!.slice();
    const shown = poses[0]!.slice();
    const code = (coder: unknown, frame: Int32Array, tick: number): void => {
      const known = references[tick]!;
      walk(coder, frame, known[0], known[1], known[2], 1);
    };
    const packets = poses.map((_, tick) => {
      code(writer, frames[tick]!, tick);
      return writer.finish();
    });
    return {
      encode() {
        for (let tick = 0; tick < poses.length; tick++) {
          lattice.quantize(poses[tick]!, references[tick]![0], scratch);
          code(writer, scratch, tick);
          writer.finish();
        }
      },
      decode() {
        for (let tick = 0; tick < poses.length; tick++) {
          code(reader.open(packets[tick]!), scratch, tick);
          lattice.restore(scratch, shown);
        }
      },
    };
  });
}
