import axe from 'axe-core';
import { chromium } from 'playwright-core';
import which from 'which';

const PROGRAMS = ['chromium', 'chromium-browser', 'google-chrome'];
const QUIET = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--no-first-run',
];

const FAST = 100;
const BOTH_THEMES = { dark: { runOnly: ['color-contrast'] }, light: {} };
/** Contrast takes axe the longest, and follows from styles that all pages share. */
const BUT_CONTRAST = { light: { rules: { 'color-contrast': { enabled: false } } } };

export const PHONE = { viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true };

function launchBrowser() {
  const executablePath =
    process.env.BELAY_TEST_BROWSER ??
    PROGRAMS.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
  if (!executablePath)
    throw new Error("The console's tests need Chromium: install it, or set BELAY_TEST_BROWSER.");
  return chromium.launch({ executablePath, args: QUIET });
}

/** A page with short ways to do what a person does. `faults` lists what no page should ever do. */
async function newPage(browser, url, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1360, height: 900 }, ...options });
  const [page, faults] = [await context.newPage(), []];
  const writes = [];
  page.setDefaultTimeout(45_000);
  page.on('pageerror', ({ message }) => faults.push(message));
  page.on('console', (line) => /Content Security/.test(line.text()) && faults.push(line.text()));
  page.on('request', (request) => {
    if (request.method() !== 'GET') writes.push(request);
    if (!/^(http:\/\/127\.0\.0\.1|file:|data:|blob:)/.test(request.url()))
      faults.push(request.url());
  });

  // A button takes no press while it fades in. The tests set that pace, and so wait for no clock.
  const devtools = await context.newCDPSession(page);
  const setPace = (playbackRate) => devtools.send('Animation.setPlaybackRate', { playbackRate });
  await setPace(FAST);

  const press = (name, within = page) => within.getByRole('button', { name, exact: true }).click();
  return Object.assign(page, {
    faults,
    press,
    visit: (path) => page.goto(`${url}/#${path}`),
    /** By the kind of link that `belay dev` prints. */
    async enter(key, path = '/') {
      await page.visit(`${path}${path.includes('?') ? '&' : '?'}key=${key}`);
      await page.getByRole('navigation', { name: 'Sections' }).waitFor();
    },
    follow: (name) => page.getByRole('link', { name, exact: true }).first().click(),
    sees: (text, within = page) => within.getByText(text).locator('visible=true').first().waitFor(),
    card: (name) => page.getByRole('region', { name, exact: true }),
    /** Opens a button's dialog, fills it by label and sends it. */
    async act(label, fields = {}, submit = label) {
      await page.getByRole('button', { name: label, exact: true }).first().click();
      const dialog = page.getByRole('dialog');
      for (const [name, text] of Object.entries(fields))
        await dialog.getByLabel(name, { exact: true }).fill(text);
      await press(submit, dialog);
      await dialog.waitFor({ state: 'detached' });
    },
    /** Does something within one instant, as far as the page's buttons can tell. */
    async atOnce(act) {
      await setPace(0);
      await act();
      await setPace(FAST);
    },
    /** The page's requests that change something, as they are sent. */
    writes,
    /** The next such request arrives, and its answer does not. */
    async losesAnswerTo(path) {
      let isLost = false;
      await page.route(`**${path}`, (route) => {
        if (isLost || route.request().method() === 'GET') return route.fallback();
        isLost = true;
        return route.fetch().then(() => route.abort());
      });
    },
    /** Has the page read everything again, as a return to its tab does. */
    refresh: () =>
      page.evaluate('document.dispatchEvent(new Event("visibilitychange", { bubbles: true }))'),
    async isLoaded() {
      await page.getByLabel('Loading').first().waitFor({ state: 'detached' });
    },
    /** What axe finds. */
    async violations(themes = BOTH_THEMES) {
      if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
      const found = [];
      for (const [colorScheme, only] of Object.entries(themes)) {
        await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
        const { violations } = await page.evaluate(`axe.run(${JSON.stringify(only)})`);
        found.push(...violations.map(({ id, nodes }) => `${colorScheme} ${id}: ${nodes[0].html}`));
      }
      return found;
    },
    /** What axe finds, and what lies beyond the edge of a phone. */
    async flaws() {
      await page.isLoaded();
      const [size, found] = [page.viewportSize(), await page.violations(BUT_CONTRAST)];
      await page.setViewportSize(PHONE.viewport);
      found.push(await page.overflow());
      await page.setViewportSize(size);
      return found.filter(Boolean);
    },
    /** The end of what makes the page scroll sideways, if anything does. */
    overflow: () =>
      page.evaluate((width) => {
        const { documentElement: root } = globalThis.document;
        if (root.scrollWidth <= width) return undefined;
        const isWide = (one) =>
          one.getBoundingClientRect().left + one.scrollWidth > width &&
          !one.closest('.table, nav, .line');
        return ([...root.querySelectorAll('*')].findLast(isWide) ?? root).outerHTML.slice(0, 200);
      }, page.viewportSize().width),
  });
}

/** A form of a stack's `test` whose body gets a page first, and a second person's from its `another`. They run one at a time. */
export function inBrowser(test) {
  let browser;
  beforeAll(async () => (browser = await launchBrowser()));
  afterAll(() => browser?.close());
  return (name, body, options) =>
    test.alone(name, async (t, stack) => {
      const pages = [];
      async function another(own) {
        pages.push(Object.assign(await newPage(browser, stack.url, own), { another }));
        return pages.at(-1);
      }
      await body(await another(options), t, stack).finally(() =>
        Promise.all(pages.map((page) => page.context().close())),
      );
      expect(pages.flatMap(({ faults }) => faults)).toEqual([]);
    });
}
