import { createHash } from 'node:crypto';
import { hostname } from 'node:os';
import { sql } from 'kysely';
import { Gauge } from 'prom-client';
import { unlessBusy } from '#shared/db/locks.ts';
import { type Loop, startLoop } from '#shared/loop.ts';
import { errorCode, errorMessage } from '#shared/problem.ts';
import { loadSite } from '../site/store.ts';
import type { Parts } from '../tables.ts';
import { MAIL_CHANNEL, smtpUrl } from './queue.ts';

const BATCH = 100;
const IDLE_MS = 60_000;
const FIRST_RETRY_MS = 1000;
const DEFERRAL_MS = 5 * 60_000;
/** By then a warning that access ends in three days would be a lie. */
const GIVE_UP_MS = 3 * 86_400_000;
const TIMEOUTS = { connectionTimeout: 10_000, greetingTimeout: 10_000, socketTimeout: 30_000 };

const pending = new Gauge({ name: 'bursar_mail_pending', help: 'Letters that the mail server has not taken yet.' });

/** The server's reply, if it objects to this letter alone. Any other failure would meet the next letter too. */
function objectionIn(error: unknown): number | undefined {
  const { command, responseCode } = Object(error);
  if (responseCode === undefined) return errorCode(error) === 'EENVELOPE' ? 553 : undefined;
  // 421 is the server closing, and 530 its demand for a login or TLS.
  return (command === 'RCPT TO' || command === 'DATA') && ![421, 530].includes(responseCode) ? responseCode : undefined;
}

/** Hands queued letters to the mail server, from one replica at a time. */
export function startMailer({ db, notifications, log }: Parts): Loop {
  const waiting = db.selectFrom('mail').where('letter', 'is not', null);
  let retryMs = FIRST_RETRY_MS;

  async function sendDue(url: string): Promise<void> {
    const due = await waiting
      .select(['key', 'letter'])
      .where('dueAt', '<=', sql<Date>`now()`)
      .orderBy('dueAt')
      .limit(BATCH)
      .execute();
    if (due.length === 0) return;
    const { name, mail, mailDomains } = (await loadSite(db)).document;
    const address = mail?.from ?? `bursar@${mailDomains?.[0] ?? hostname()}`;
    const { createTransport } = await import('nodemailer');
    const transport = createTransport({ url, ...TIMEOUTS, pool: true, maxConnections: 1, maxRequeues: 0 });
    try {
      for (const { key, letter } of due) {
        // The same id on a second try lets mailboxes drop the copy that a crash just after sending would make.
        const messageId = `<${createHash('sha256').update(`${name} ${key}`).digest('hex')}@${address.split('@')[1]}>`;
        const headers = { 'Auto-Submitted': 'auto-generated' };
        const reply = await transport.sendMail({ ...letter, from: { name, address }, messageId, headers }).then(
          () => 250,
          (error) => objectionIn(error) ?? Promise.reject(error),
        );
        if (reply !== 250) log.warn({ key, reply }, 'the mail server did not take a letter');
        const isDeferred = reply >= 400 && reply < 500;
        const outcome = isDeferred ? { dueAt: new Date(Date.now() + DEFERRAL_MS) } : { letter: null };
        await db.updateTable('mail').set(outcome).where('key', '=', key).execute();
      }
    } finally {
      transport.close();
    }
    if (due.length === BATCH) loop.wake();
  }

  const loop = startLoop({ name: 'mail', everyMs: IDLE_MS, log }, async () => {
    const url = smtpUrl();
    if (!url) return IDLE_MS;
    const tooOld = new Date(Date.now() - GIVE_UP_MS);
    await db
      .updateTable('mail')
      .set({ letter: null })
      .where('letter', 'is not', null)
      .where('createdAt', '<', tooOld)
      .execute();
    try {
      await unlessBusy(db, 'accounts.mail', () => sendDue(url));
      retryMs = FIRST_RETRY_MS;
      return IDLE_MS;
    } catch (error) {
      // Not the whole error: one about the URL would quote its password.
      log.warn({ cause: errorMessage(error) }, 'the mail server is out of reach');
      retryMs = Math.min(retryMs * 2, IDLE_MS);
      return retryMs;
    } finally {
      pending.set(
        (await waiting.select(({ fn }) => fn.countAll<number>().as('count')).executeTakeFirstOrThrow()).count,
      );
    }
  });
  notifications.on(MAIL_CHANNEL, loop.wake);
  return loop;
}
