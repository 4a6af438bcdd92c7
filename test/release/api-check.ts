// Turns the release's public-api.txt into TypeScript that compiles only while today's code offers all of it.
//
// Each released declaration is written out again, with the public names inside it meaning today's types. So it is
// compared one level deep, and a member added to `Room` does not upset every signature that takes a room.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { RELEASE, ROOT, TSC } from './release.js';

/** Interfaces whose objects a game makes. These may not ask for more; all others may not give less. */
const MADE_BY_GAMES =
  /(Options|Props)$|^(Admission|Ban|BanTarget|Bus|IceServer|LaneHandlers|Link|MonitorSource|NetworkConditions|PoseClip|Position|RigDefinition|Timeline|VrmModel|WebSocketLike)$/;

const RELEASED_SCHEMA = `../release-${RELEASE}/dist/schema/public.js`;

const FOREIGN_TYPES = `
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { ServerOptions } from 'node:https';
import type { Server } from 'node:net';
import type { JWTPayload } from 'jose';
import type { ReactNode, RefObject } from 'react';
import type { AnimationClip, Object3D, Skeleton } from 'three';`;

/** TypeScript lets a method narrow its parameters unnoticed, but not a property with a call signature. */
function withStrictMethods(declaration: string) {
  return declaration.replace(/^ {4}(\w+)(\??)([(<].*;)$/gm, (line, name, optional, signature) => {
    const isOverloaded = declaration.split(new RegExp(`^ {4}${name}[(<]`, 'm')).length > 2;
    return isOverloaded ? line : `    ${name}${optional}: { ${signature} };`;
  });
}

function checkOf(declaration: string) {
  const [, kind, name] = /^(\w+) (\w+)/.exec(declaration)!;
  const released = `Released${name}`;
  // The list names the builders in `field` without their signatures, so those come from the release's own files.
  if (name === 'field') return `const keepsfield: typeof import('${RELEASED_SCHEMA}').field = field;`;
  // A member whose key is a private symbol is no promise.
  const renamed = declaration.replace(name, released).replace(/^ {4}readonly \[\w+\]\?: \{[^}]*\};\n/m, '');
  if (kind === 'function' || kind === 'const' || kind === 'class') {
    return `declare ${renamed}\nconst keeps${name}: typeof ${released} = ${name};`;
  }
  const parameters = /^\w+ \w+(<.*?>) (?:extends|=|\{)/.exec(declaration)?.[1] ?? '';
  const args = parameters.replace(/ (extends|=) [^,>]*/g, '');
  const [before, now] = [released + args, name + args];
  const fits = (from: string, to: string) => `const keeps${name} = ${parameters}(it: ${from}): ${to} => it;`;
  // A union may grow, and so may one that an event carries.
  if (kind === 'type') return `${renamed}\n${fits(before, now)}`;
  const members = `type MembersOf${name}${parameters} = Pick<${now}, keyof ${before}>;`;
  if (name.endsWith('Events')) return `${renamed}\n${fits(before, `Pick<${now}, keyof ${before}>`)}`;
  if (MADE_BY_GAMES.test(name)) return `${renamed}\n${members}\n${fits(before, now)}`;
  return `${withStrictMethods(renamed)}\n${members}\n${fits(now, before)}`;
}

/** A module of checks for each entry, by file name. */
function writeChecks(api: string) {
  const [exported, unexported] = api.split(/^\/\/ Not exported.*$/m);
  const entries = exported
    .split(/^\/\/ (?=posewire)/m)
    .slice(1)
    .map((section) => {
      const [heading, ...declarations] = section.trim().split(/\n+(?=[a-z])/);
      const [entry, names] = heading.split(' exports ');
      return { entry, names: names.split(', '), declarations };
    });
  return entries.map(({ entry, declarations }, at) => {
    // Two entries may use one name for different types. The entry's own wins, and then the nearest before it.
    const inScope = [...entries.slice(at + 1), ...entries.slice(0, at + 1)];
    const homes = new Map(inScope.flatMap((each) => each.names.map((name) => [name, each.entry])));
    const imports = [...homes].map(([name, home]) => `import { ${name} } from '${home}';`);
    const text = [FOREIGN_TYPES, ...imports, unexported, ...declarations.map(checkOf)].join('\n');
    return [`${entry.replace('/', '-')}.ts`, text] as const;
  });
}

/** What today's code no longer offers of `api`, as the compiler's complaints, each with the line that it is about. */
export function findBrokenPromises(api: string) {
  const folder = mkdtempSync(join(ROOT, '.cache/api-check-'));
  try {
    const checks = new Map(writeChecks(api));
    for (const [file, text] of checks) writeFileSync(join(folder, file), text);
    const compilerOptions = { noUnusedLocals: false, noUnusedParameters: false, verbatimModuleSyntax: false };
    const config = { extends: '../../tsconfig.json', compilerOptions, include: ['*.ts'] };
    writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config));
    const { status, stdout, stderr } = spawnSync(process.execPath, [TSC, '--pretty', 'false'], {
      cwd: folder,
      encoding: 'utf8',
    });
    if (status === 0) return [];
    return `${stdout}${stderr}`
      .trim()
      .split(/\n(?=\S)/)
      .map((complaint) => {
        const [, file, line] = /^(.*?)\((\d+),/.exec(complaint) ?? [];
        return `${complaint}\n${checks.get(file)?.split('\n')[Number(line) - 1] ?? ''}`;
      });
  } finally {
    rmSync(folder, { recursive: true });
  }
}
