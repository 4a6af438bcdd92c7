// The floor: a bare ws server that takes what comes, and sends as many packets and bytes as a relay did, in as many rounds.
import type { AddressInfo } from 'node:net';
import { WebSocketServer } from 'ws';
import { LoadWindow, type WindowRequest } from './load-window.js';
import type { Scenario } from './scenario.js';

const traffic = (JSON.parse(process.argv[2]!) as Scenario).traffic!;
const packet = Buffer.alloc(Math.round(traffic.bytesSent / traffic.packetsSent));
const roundMs = (1000 * traffic.seconds) / traffic.rounds;
const packetsPerTurn = traffic.packetsSent / traffic.rounds / traffic.players;

const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
const totals = { rounds: 0, packetsSent: 0, packetsReceived: 0, bytesSent: 0 };
const load = new LoadWindow(() => ({ ...totals, players: server.clients.size }));
let dueMs = performance.now();
let owed = 0;

function sendRound(): void {
  totals.rounds++;
  for (const socket of server.clients) {
    for (owed += packetsPerTurn; owed >= 1; owed--) {
      socket.send(packet);
      totals.packetsSent++;
      totals.bytesSent += packet.length;
    }
  }
  dueMs = Math.max(dueMs + roundMs, performance.now() - roundMs);
  setTimeout(sendRound, Math.max(0, dueMs - performance.now()));
}

server.on('connection', (socket) => {
  socket.on('error', () => undefined);
  socket.on('message', () => totals.packetsReceived++);
});
server.on('listening', () => process.send!(`ws://127.0.0.1:${(server.address() as AddressInfo).port}`));
process.on('message', (request: WindowRequest) => {
  load.open(request);
  sendRound();
});
process.on('disconnect', () => process.exit());
