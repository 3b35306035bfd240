import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { slug } from 'github-slugger';
import { root } from '../package/layout.mjs';

const withoutCode = (text) => text.replace(/^```[^]*?^```$/gm, '');

const anchorsOf = (text) =>
  [...withoutCode(text).matchAll(/^#+ (.*)/gm)].map(([, heading]) => slug(heading));

/** Each link among these pages that leads to no file, or to no heading or more than one. */
export function brokenLinks(pages) {
  return Object.entries(pages).flatMap(([page, text]) =>
    [...withoutCode(text).matchAll(/\]\((?!\w+:)([^)#]*)#?([^)]*)\)/g)]
      .filter(([, path, anchor]) => {
        const file = path ? join(dirname(page), path) : page;
        if (!anchor) return !existsSync(join(root, file));
        return anchorsOf(pages[file] ?? '').filter((one) => one === anchor).length !== 1;
      })
      .map(([link]) => `${page} has a broken link: ${link.slice(2, -1)}`),
  );
}
