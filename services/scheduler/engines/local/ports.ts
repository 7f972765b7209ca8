import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

/** Below the kernel's range for outgoing connections, one of which could take a port before its job binds it. */
const FIRST_PORT = 20_000;
const LAST_PORT = 29_999;
const ATTEMPTS = 100;

async function canListenOn(port: number): Promise<boolean> {
  const server = createServer();
  try {
    await once(server.listen({ port, exclusive: true }), 'listening');
    return true;
  } catch {
    return false;
  } finally {
    server.close();
  }
}

/** A port that nothing listens on and that is not `promised` to a job, which may not have bound it yet. */
export async function freePort(promised: ReadonlySet<number>): Promise<number | undefined> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const port = randomInt(FIRST_PORT, LAST_PORT + 1);
    if (!promised.has(port) && (await canListenOn(port))) return port;
  }
  return undefined;
}
