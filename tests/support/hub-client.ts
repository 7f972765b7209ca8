import { request as httpRequest } from 'undici';
import { apiClient } from './api.ts';

/** `LOGIN` is a user's default server, and `LOGIN/NAME` a named one. */
function pathOf(server) {
  const [login, name] = server.split('/').map(encodeURIComponent);
  return name ? `/users/${login}/servers/${name}` : `/users/${login}/server`;
}

/** The hub's REST API, with a token that may act for everyone. */
export function hubApi(url, token) {
  const api = apiClient(`${url}/hub/api`, token);

  /** The events of a start as they come. The last has `ready` or `failed`. */
  async function* progress(server) {
    const response = await fetch(`${url}/hub/api${pathOf(server)}/progress`, {
      headers: { authorization: `Bearer ${token}` },
    });
    if (!response.ok) throw new Error(`No progress for ${server}: ${await response.text()}`);
    let unread = '';
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      const lines = (unread + text).split('\n');
      unread = lines.pop();
      for (const line of lines) if (line.startsWith('data: ')) yield JSON.parse(line.slice('data: '.length));
    }
  }

  /** Asks for a server and returns the hub's answer, without waiting for the server. */
  async function requestServer(server, options = undefined) {
    await api.call('POST', `/users/${encodeURIComponent(server.split('/')[0])}`);
    return api.call('POST', pathOf(server), options);
  }

  /** Follows a start to its end, and returns its last event. */
  async function outcome(server) {
    for await (const event of progress(server)) if (event.ready || event.failed) return event;
    throw new Error(`The progress of ${server} broke off`);
  }

  return {
    api,
    progress,
    requestServer,
    outcome,

    /** Starts a server, which must come up. */
    async spawn(server, options = undefined) {
      const { status, body } = await requestServer(server, options);
      const end = status < 300 ? await outcome(server) : body;
      if (!end.ready) throw new Error(`${server} did not start: ${end.message}`);
    },

    /** The hub's record of a user's default server, if there is one. */
    serverOf: async (login) => (await api.get(`/users/${encodeURIComponent(login)}`)).servers[''],
    requestStop: (server) => api.call('DELETE', pathOf(server)),
  };
}

/** Signs in as a browser would, and keeps the cookies. Redirects are returned, not followed. */
export async function hubSession(url, login) {
  const cookies = new Map();
  async function request(path, form = undefined) {
    // Not fetch: it always says that it is a script's request, and the hub gives its XSRF cookie to page views alone.
    const { statusCode, headers, body } = await httpRequest(new URL(path, url), {
      method: form ? 'POST' : 'GET',
      headers: {
        'sec-fetch-mode': 'navigate',
        'content-type': 'application/x-www-form-urlencoded',
        cookie: [...cookies].map((pair) => pair.join('=')).join('; '),
      },
      body: form && String(new URLSearchParams({ ...form, _xsrf: cookies.get('_xsrf') })),
    });
    for (const cookie of [headers['set-cookie'] ?? []].flat()) {
      const [, name, value] = cookie.match(/^([^=]+)=([^;]*)/);
      cookies.set(name, value);
    }
    return { status: statusCode, location: headers.location, body: await body.text() };
  }

  await request('/hub/login');
  const { status } = await request('/hub/login', { username: login, password: 'any' });
  if (status !== 302) throw new Error(`${login} could not sign in: ${status}`);
  return { cookies, get: (path) => request(path), post: request };
}
