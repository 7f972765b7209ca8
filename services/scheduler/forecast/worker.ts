import { parentPort, workerData } from 'node:worker_threads';
import { forecastWaits } from './waits.ts';

parentPort?.postMessage(forecastWaits(workerData));
