import { apiResponse } from '../api/client.ts';

const SHOWN_BYTES = 100_000;

export interface OutputTail {
  text: string;
  /** Whether there was more before `text`. */
  isCut: boolean;
}

export async function loadOutputTail(id: string): Promise<OutputTail> {
  // One byte more than is shown tells whether that is all.
  const response = await apiResponse('GET /v1/jobs/{id}/output', { params: { id }, query: { tail: SHOWN_BYTES + 1 } });
  const bytes = await response.blob();
  return { text: await bytes.slice(-SHOWN_BYTES).text(), isCut: bytes.size > SHOWN_BYTES };
}
