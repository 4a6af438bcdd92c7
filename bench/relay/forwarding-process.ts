// The baseline: a plain ws server that sends each message to every other socket.
import type { AddressInfo } from 'node:net';
import { WebSocketServer } from 'ws';
import { LoadWindow, type WindowRequest } from './load-window.js';

const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
const totals = { posesSent: 0, bytesSent: 0 };
const load = new LoadWindow(() => ({ ...totals, players: server.clients.size }));

server.on('connection', (socket) => {
  socket.on('error', () => undefined);
  socket.on('message', (data: Buffer) => {
    for (const other of server.clients) if (other !== socket) other.send(data);
    totals.posesSent += server.clients.size - 1;
    totals.bytesSent += (server.clients.size - 1) * data.length;
    load.check();
  });
});
server.on('listening', () => process.send!(`ws://127.0.0.1:${(server.address() as AddressInfo).port}`));
process.on('message', (request: WindowRequest) => load.open(request));
process.on('disconnect', () => process.exit());
