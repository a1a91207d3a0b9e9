import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { pipeline, Transform } from 'node:stream';
import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core';
import { onTestFinished } from 'vitest';

/** A page that notes what it should never do: log an error, throw, open a dialog or ask another host. */
export async function watchedPage(browser: Browser, origin: string, options: BrowserContextOptions = {}) {
  const usual = { viewport: { width: 1280, height: 720 }, reducedMotion: 'reduce', locale: 'en-US' } as const;
  const page = await browser.newPage({ ...usual, ...options });
  onTestFinished(() => page.close());
  page.setDefaultTimeout(90_000);
  const faults: string[] = [];
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
  page.on('pageerror', (error) => faults.push(`thrown: ${error.message}`));
  page.on('dialog', (dialog) => faults.push(`dialog: ${dialog.message()}`));
  page.on('request', (request) => {
    const url = request.url();
    if (/^http/.test(url) && !url.startsWith(`${origin}/`)) faults.push(`asked ${url}`);
  });
  return { page, faults };
}

/** Stands between the browser and the server, like a network that can fail. */
export async function cuttableLine(url: string, webSockets: 'passed' | 'refused' | 'hung' = 'passed') {
  const sockets = new Set<Socket>();
  const held: (() => void)[] = [];
  let state: 'whole' | 'cut' | 'frozen' = 'whole';
  const valve = (isFromBrowser: boolean) =>
    new Transform({
      transform(chunk, _encoding, pass) {
        const isHandshake = isFromBrowser && /^upgrade: websocket/im.test(String(chunk));
        if (isHandshake && webSockets !== 'passed')
          return webSockets === 'refused' && pass(new Error('Blocked.'));
        if (state === 'frozen') held.push(() => pass(null, chunk));
        else pass(null, chunk);
      },
    });
  const server = createServer((near) => {
    if (state === 'cut') return void near.destroy();
    const far = connect(Number(new URL(url).port), '127.0.0.1');
    for (const socket of [near, far]) sockets.add(socket);
    pipeline(near, valve(true), far, valve(false), near, () => undefined);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cut = () => {
    state = 'cut';
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    cut();
    server.close();
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    cut,
    freeze: () => (state = 'frozen'),
    mend() {
      state = 'whole';
      for (const pass of held.splice(0)) pass();
    },
  };
}

/** Fails the page's calls: all of them, or only the answers to commands that the server has carried out. */
export async function failingCalls(page: Page) {
  const calls = { failing: 'none' as 'none' | 'all' | 'answers' };
  await page.route('**/v1/**', async (route) => {
    const { failing } = calls;
    const losesAnswer = failing === 'answers' && route.request().method() !== 'GET';
    // The page may close while a call is under way.
    if (losesAnswer) await route.fetch().catch(() => undefined);
    await (losesAnswer || failing === 'all' ? route.abort() : route.continue()).catch(() => undefined);
  });
  return calls;
}

export const shows = (locator: Locator, text: string | RegExp) =>
  locator.filter({ hasText: text }).first().waitFor();
export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
export const input = (page: Page, label: string) => page.locator('#side').getByLabel(label, { exact: true });
export const problemOf = (page: Page) => page.locator('#side .problem');

export async function tabTo(page: Page, target: Locator) {
  await target.waitFor();
  for (let presses = 0; presses < 60; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return;
    await page.keyboard.press('Tab');
  }
  throw new Error(`Tab never reached ${target}.`);
}

/** Answers every path with one pixel. */
export async function tileServer() {
  const pixel =
    'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==';
  const asked: (string | undefined)[] = [];
  const server = createHttpServer(({ url }, response) => {
    asked.push(url);
    response.writeHead(200, { 'access-control-allow-origin': '*', 'content-type': 'image/png' });
    response.end(Buffer.from(pixel, 'base64'));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, asked };
}
