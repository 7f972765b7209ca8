/** Calls the API as a client would. Objects go as JSON; strings and bytes go as they are. */
export function apiClient(url, token) {
  async function call(method, path, body, headers = {}) {
    const isRaw = typeof body === 'string' || body instanceof Uint8Array;
    const response = await fetch(url + path, {
      method,
      redirect: 'manual',
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(body !== undefined && !isRaw && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: isRaw ? body : JSON.stringify(body),
    });
    // A stream of events never ends, so only its head is read here.
    const isEndless = response.headers.get('content-type')?.includes('event-stream');
    const text = isEndless ? await response.body.cancel() : await response.text();
    const isJson = response.headers.get('content-type')?.includes('json');
    return { status: response.status, headers: response.headers, body: isJson && text ? JSON.parse(text) : text };
  }

  /** The body of an answer that must be a success. */
  async function succeed(method, path, body, headers) {
    const answer = await call(method, path, body, headers);
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.status} ${JSON.stringify(answer.body)}`);
    return answer.body;
  }

  return {
    token,
    call,
    get: (path) => succeed('GET', path),
    post: (path, body, headers) => succeed('POST', path, body, headers),
    put: (path, body) => succeed('PUT', path, body),
    patch: (path, body) => succeed('PATCH', path, body),
    delete: (path) => succeed('DELETE', path),
  };
}
