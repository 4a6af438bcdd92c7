import { readFileSync } from 'node:fs';
import { PoseSyncProvider } from 'posewire/react';
import { createRelayServer } from 'posewire/server';
import { adaptVrm } from 'posewire/vrm';
import { Group } from 'three';
import { expect, it, vi } from 'vitest';

const library = vi.hoisted(() => ({ version: undefined as string | undefined }));
vi.mock('react', async (original) => ({ ...(await original()), version: '17.0.2' }));
vi.mock('node-datachannel', () => ({
  get getLibraryVersion() {
    return library.version && (() => library.version);
  },
}));

it('names a React that is too old', () => {
  expect(() => PoseSyncProvider({})).toThrow('needs React 18 or later, and this is 17.0.2');
});

it('names a three-vrm that is too old', () => {
  const vrm: any = { scene: new Group(), humanoid: { getBoneNode() {} } };
  expect(() => adaptVrm(vrm)).toThrow('needs three-vrm 2 or later');
});

it.each([undefined, '0.9.0', '0.24.2'])('names a node-datachannel that is too old, around library %s', async (old) => {
  library.version = old;
  await expect(createRelayServer({ port: 0, webrtc: true })).rejects.toThrow('needs node-datachannel 0.33 or later');
});

it.each(['0.24.3', '0.100.0', '1.0.0'])('takes a node-datachannel around library %s', async (version) => {
  library.version = version;
  const relay = createRelayServer({ port: 0, webrtc: true });
  await expect(relay.then(({ close }) => close())).resolves.toBeUndefined();
});

it('marks the React entry as client code', () => {
  expect(readFileSync(new URL('../../dist/react/public.js', import.meta.url), 'utf8')).toMatch(/^'use client';/);
});
