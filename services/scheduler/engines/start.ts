import type { Context } from '../context.ts';
import type { Engine } from './engine.ts';
import { startLocalEngine } from './local/engine.ts';

export const startEngine = async (context: Context): Promise<Engine> => startLocalEngine(context);
