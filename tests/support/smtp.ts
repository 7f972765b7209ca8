import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';

/** A real SMTP server that keeps what it is sent. It knows no mailbox that begins with `gone`. */
export async function startSmtp() {
  const letters = [];
  const state = { isDown: false };
  const server = new SMTPServer({
    disabledCommands: ['STARTTLS'],
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 100,
    onConnect: (_session, done) => done(state.isDown ? Object.assign(new Error('Down'), { responseCode: 421 }) : null),
    onAuth: ({ password }, _session, done) =>
      password === 'mail-secret' ? done(null, { user: 'bursar' }) : done(new Error('No')),
    onRcptTo: ({ address }, _session, done) => done(address.startsWith('gone') ? new Error('No such mailbox') : null),
    async onData(stream, { envelope }, done) {
      const message = (await text(stream)).replaceAll('=\r\n', '');
      const subject = /^Subject: (.*(?:\r\n .*)*)/m.exec(message)[1].replaceAll('\r\n', '');
      letters.push({ to: envelope.rcptTo[0].address, subject, message });
      done();
    },
  }).on('error', () => {});
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `smtp://bursar:mail-secret@127.0.0.1:${server.server.address().port}`,
    state,
    to: (address) => letters.filter((letter) => letter.to === address),
    stop: () => new Promise((resolve) => server.close(resolve)),
  };
}
