import { apiResponse } from '../api/client.ts';

const KEPT_CHARACTERS = 100_000;

export interface OutputTail {
  text: string;
  /** Whether there was more before `text`. */
  isCut: boolean;
}

/** Follows a job's output. Each call fetches only what is new, and only the end is kept, however large it grows. */
export function followOutput(id: string): () => Promise<OutputTail> {
  const decoder = new TextDecoder();
  let [offset, text, isCut] = [0, '', false];
  let reading: Promise<OutputTail> | undefined;

  async function readOn(): Promise<OutputTail> {
    const { body } = await apiResponse('GET /v1/jobs/{id}/output', { params: { id }, query: { offset } });
    const write = (chunk: Uint8Array): void => {
      offset += chunk.length;
      text += decoder.decode(chunk, { stream: true });
      isCut ||= text.length > KEPT_CHARACTERS;
      text = text.slice(-KEPT_CHARACTERS);
    };
    await body?.pipeTo(new WritableStream({ write }));
    return { text, isCut };
  }

  return () => {
    reading ??= readOn().finally(() => {
      reading = undefined;
    });
    return reading;
  };
}
