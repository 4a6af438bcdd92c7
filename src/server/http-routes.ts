import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Reply } from './admin-routes.js';
import type { HttpHandlers } from './http-front.js';
import { PROMETHEUS_CONTENT_TYPE } from './prometheus.js';

/** What answers each route. One that is missing is turned off. */
export interface Routes {
  health(): Reply;
  readonly metrics: (() => string) | undefined;
  readonly admin: ((action: string, request: IncomingMessage) => Promise<Reply>) | undefined;
}

const ADMIN = '/admin/';

function send(response: ServerResponse, status: number, type: string, body: string): void {
  response.writeHead(status, {
    'content-type': type,
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
  });
  response.end(body);
}

function sendJson(response: ServerResponse, [status, body]: Reply): void {
  send(response, status, 'application/json', `${JSON.stringify(body)}\n`);
}

/** Answers `/healthz`, `/metrics` and `/admin/…`. */
export function createRequestHandler({ health, metrics, admin }: Routes): HttpHandlers['request'] {
  return (route, request, response) => {
    const reads = request.method === 'GET' || request.method === 'HEAD';
    if (reads && route === '/healthz') sendJson(response, health());
    else if (reads && route === '/metrics' && metrics) send(response, 200, PROMETHEUS_CONTENT_TYPE, metrics());
    else if (route.startsWith(ADMIN) && admin) {
      // A refused request's body is never read, so its connection cannot be used again.
      response.setHeader('connection', 'close');
      void admin(route.slice(ADMIN.length), request).then((reply) => sendJson(response, reply));
    } else return false;
    return true;
  };
}
