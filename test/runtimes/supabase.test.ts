import { once } from 'node:events';
import { RealtimeClient } from '@supabase/realtime-js';
import { expect, it, onTestFinished } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { eventually, expectMirrored, play } from './players.js';
import { recipe } from './project.js';

/** Stands in for Supabase Realtime: it lets anyone join, and passes broadcasts on as JSON. */
async function startService() {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  onTestFinished(() => server.close());
  server.on('connection', (socket) =>
    socket.on('message', (data) => {
      const { topic, event, payload, ref } = JSON.parse(String(data));
      const reply = { topic, event: 'phx_reply', payload: { status: 'ok', response: {} }, ref };
      if (event !== 'broadcast') return socket.send(JSON.stringify(reply));
      for (const other of server.clients) if (other !== socket) other.send(JSON.stringify({ topic, event, payload }));
    }),
  );
  await once(server, 'listening');
  return `ws://127.0.0.1:${(server.address() as any).port}/realtime/v1`;
}

it("shows each player the other through Supabase's client", async () => {
  const url = await startService();
  const join = () => {
    const supabase = new RealtimeClient(url, { transport: WebSocket as any, vsn: '1.0.0', params: { apikey: 'none' } });
    onTestFinished(() => void supabase.disconnect());
    return play(recipe('A text channel')[0]!, 'poses', { supabase });
  };
  const [ann, ben] = [await join(), await join()];
  await expectMirrored(ann, ben);
  await expectMirrored(ann, ben);
  ann.leave();
  await eventually(() => expect(ben.scene.children).toEqual([]));
});
