import { spawnSync } from 'node:child_process';
import { lookup } from 'node:dns/promises';
import { type AddressInfo, BoundSocket, Socket } from 'node:net';
import { errorCode, misconfigured } from '#shared/problem.ts';
import { gatewayUrl, inheritedSocket } from '#shared/settings.ts';

/**
 * `bursar up` keeps the gateway's socket open and hands it to each gateway that it starts. Between two gateways, calls
 * wait there, and no job can take the port and be sent their tokens.
 */
export interface GatewaySocket {
  fd: number;
  url: string;
}

/** Only a listening socket keeps others off its port, and it stays so when the process that asked for that has gone. */
function startListening(fd: number): boolean {
  const program = "require('node:net').createServer().listen({ fd: 3 }, process.exit)";
  return spawnSync(process.execPath, ['--eval', program], { stdio: ['ignore', 'ignore', 'ignore', fd] }).status === 0;
}

async function bind(host: string, port: number): Promise<GatewaySocket> {
  const cannotListen = (code: string | undefined): never => {
    throw misconfigured(`Cannot listen on ${host} port ${port} (${code}). Choose another with --port.`);
  };
  // A net.Server would accept calls that are meant for the gateway.
  const socket = await lookup(host)
    .then(({ address }) => new BoundSocket({ host: address, port }))
    .catch((error) => cannotListen(errorCode(error)));
  if (!startListening(socket.fd())) return cannotListen('EADDRINUSE');
  return { fd: socket.fd(), url: gatewayUrl(host, socket.address().port) };
}

/** The socket that systemd passed, or else a new one. Port 0 takes any free port. */
export async function holdGatewaySocket(host: string, port: number): Promise<GatewaySocket> {
  const fd = inheritedSocket();
  if (fd === undefined) return bind(host, port);
  const bound = new Socket({ fd, readable: false, writable: false }).address() as AddressInfo;
  return { fd, url: gatewayUrl(bound.address, bound.port) };
}
