// What a process and its descendants use. It reads Linux's /proc.
import { readdirSync, readFileSync } from 'node:fs';

const TICK_MS = 10;
const [NAME_OF_NODE] = readFileSync('/proc/self/status', 'utf8').split('\n');

function orNone(read) {
  try {
    return read();
  } catch {
    // It ended while it was looked at.
    return [];
  }
}

const childrenOf = (pid) =>
  orNone(() =>
    readdirSync(`/proc/${pid}/task`).flatMap(
      (thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, 'utf8').match(/\d+/g) ?? [],
    ),
  ).map(Number);

const familyOf = (pid, leftOut) =>
  pid === leftOut ? [] : [pid, ...childrenOf(pid).flatMap((child) => familyOf(child, leftOut))];

function totalOver({ of = process.pid, without }, file, numbersIn) {
  return familyOf(of, without)
    .flatMap((pid) => orNone(() => numbersIn(readFileSync(`/proc/${pid}/${file}`, 'utf8'))))
    .reduce((total, number) => total + Number(number), 0);
}

/** The fields are utime, stime, cutime and cstime, counted from the end of the program's name. */
export const cpuMs = (whose) =>
  TICK_MS *
  totalOver(whose, 'stat', (stat) => stat.slice(stat.lastIndexOf(')')).split(' ').slice(12, 16));

/** As PSS, which shares a common page out among its users. */
export const megabytes = (whose) =>
  totalOver(whose, 'smaps_rollup', (lines) => /^Pss:\s+(\d+)/m.exec(lines).slice(1)) / 1024;

/** Without files, whose share moves as other programs map them, and without the servers, which fill their caches. */
export const privateMegabytesOfNode = (whose) =>
  totalOver(whose, 'status', (lines) =>
    lines.startsWith(NAME_OF_NODE) ? /^RssAnon:\s+(\d+)/m.exec(lines).slice(1) : [],
  ) / 1024;
