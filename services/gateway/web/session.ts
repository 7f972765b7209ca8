import type { FastifyRequest } from 'fastify';

export const sessionToken = (_request: FastifyRequest): string | undefined => undefined;
