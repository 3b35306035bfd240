import { sharedVariableIn } from './shared-variables.ts';

const verdictOn = (code) =>
  sharedVariableIn(`async (flow, input) => { ${code} }`)
    ?.match(/^A step (\w+).*?"(\w+)"/)
    ?.slice(1)
    .join(' ');

it.each([
  ['let n = 0; await flow.step("a", () => { n += 1; }); return n', 'changes n'],
  ['let a; await flow.step("a", async () => { ({ a } = await load()); }); return a', 'changes a'],
  ['let a; await flow.step("a", () => (a = 1)); await flow.step("b", () => send(a))', 'changes a'],
  ['const all = []; await flow.step("a", () => all.push(1)); return all', 'changes all'],
  ['const ids = new Set(); await flow.step("a", () => ids.add(1)); return ids.size', 'changes ids'],
  ['await flow.step("a", function () { input.order.paid = true; }); return input', 'changes input'],
  ['const o = {}; await flow.step("a", () => Object.assign(o, load())); return o', 'changes o'],
  ['const o = await f(); await flow.step("a", () => o.lines.push(1)); return o', 'changes o'],
  [
    'let p = 0; const l = []; while (p < 3) { l.push(flow.step("a", () => get(p))); p++; }',
    'reads p',
  ],
  ['let p = 0; const l = []; while (p++ < 3) l.push(flow.step("a", () => get(p)));', 'reads p'],
  ['const l = []; for (var i = 0; i < 3; i++) l.push(flow.step("a", () => get(i)));', 'reads i'],
  [
    'let n = 0; await Promise.all(input.map(() => { n++; return flow.step("a", () => get(n)); }))',
    'reads n',
  ],
  [
    'const l = [1]; const sent = flow.step("a", () => send(l)); l.length = 0; await sent',
    'reads l',
  ],
  ['let n = 0; const work = () => { n++; }; await flow.step("a", work); return n', 'changes n'],
  [
    'const l = []; function note() { l.push(1); } await flow.step("a", () => note()); return l',
    'changes l',
  ],
  ['let n; const f = __name(() => (n = 1), "f"); await flow.step("a", f); return n', 'changes n'],
  ['let n = 0; for (const id of input) await flow.step("a", () => bill(id, ++n))', 'changes n'],
  ['while (input.length) await flow.step("a", () => pay(input.pop()))', 'changes input'],
  [
    'await flow.step("a", () => { for (const l of input) l.paid = 1; }); return input',
    'changes input',
  ],
  ['await flow.step("a", () => input.forEach((l) => (l.paid = 1))); return input', 'changes input'],
  ['const o = {}; await flow.step("a", () => { [o.a, o.b] = two(); }); return o', 'changes o'],
  ['const m = new Map(); await flow.step("a", () => m.get(1).push(2)); return [...m]', 'changes m'],
  [
    'let x; await Promise.all(input.map(async (y) => { x = y; await flow.step("a", () => pay(x)); }))',
    'reads x',
  ],
  [
    'let x; const f = async () => { x = input.pop(); await flow.step("a", () => pay(x)); }; await all([f(), f()])',
    'reads x',
  ],
  [
    'let p = 0; const s = flow.step("a", () => get(p)); await flow.sleep(1); p++; await s',
    'reads p',
  ],
  [
    'const d = flow.now(); const s = flow.step("a", () => get(d)); d.setDate(1); await s',
    'reads d',
  ],
  ['let p = 0; try { return flow.step("a", () => get(p)); } finally { p = 1; }', 'reads p'],
  ['const id = crypto.randomUUID(); await flow.step("a", () => pay(id))', 'reads id'],
  ['const id = "n" + Date.now(); await flow.step("a", () => pay(id))', 'reads id'],
])('refuses %s', (code, verdict) => expect(verdictOn(code)).toBe(verdict));

it.each([
  'let n = 0; n += await flow.step("a", () => get(n)); return n',
  'let n = 0; await flow.step("a", () => { let n = 1; n++; return n; }); return n',
  'let tries = 0; await flow.step("a", () => { if (tries++ < 1) throw new Error(); })',
  'await flow.step("a", () => { calls++; paid.push(input); }); return calls',
  'const db = connect(); await flow.step("a", () => db.set(1)); await flow.step("b", () => db.get())',
  'const l = []; for (let i = 0; i < 3; i++) l.push(flow.step("a", () => get(i))); await Promise.all(l)',
  'const l = []; for (const id of input) l.push(flow.step("a", () => get(id))); await Promise.all(l)',
  'let p = 0; while (p < 3) { await Promise.all([flow.step("a", () => get(p)), flow.sleep(1)]); p++; }',
  'let p = 0; while (p++ < 3) { const l = [flow.step("a", () => get(p))]; await Promise.all(l); }',
  'let p = 0; if (input) p = 1; const got = flow.step("a", () => get(p)); await got; p = 2',
  'let p = 0; const next = () => flow.step("a", () => get(p)); p = await next(); await next()',
  'const l = []; l.push(1); return flow.step("a", () => send(l))',
  'const l = []; for (const n of input) l.push(await flow.step("a", () => ask(l)).catch(() => 0))',
  'let c; do { c = (await Promise.all([flow.step("a", () => get(c))]))[0]; } while (c)',
  'await Promise.all(input.map(async (id) => { const o = {}; o.id = id; return flow.step("a", () => put(o)); }))',
  'class A { #n = 1; static { f(); } } return import.meta.url + a?.b + 1n',
  'let n = 0; for (;;) { if (++n > 5) return flow.step("a", () => alert(n)); await flow.sleep(1); }',
  'let n = 0; return input ? flow.step("a", () => get(n)) : ((n = 2), n)',
  'let v = 1; const s = flow.step("a", () => get(v)); v = await s; return v',
  'let n = 0; await flow.step("a", () => get(n)).catch(() => { n = -1; }); return n',
  'const s = flow.step("a", () => mail(input.email)); input.status = "paid"; await s',
  'const git = open(); await flow.step("a", () => git.commit()); await flow.step("b", () => git.push())',
  'const d = { cache }; await flow.step("a", () => d.cache.set(1)); await flow.step("b", () => d.cache.get())',
  'let db; for (const id of input) await flow.step("a", () => (db ??= connect()).put(id))',
  'let n = 0; const f = async () => { n++; await flow.step("a", () => get(n)); }; for (;;) await f()',
  'await Promise.all(input.map(async (_, i) => { await flow.step("a", () => get(input[i])); input[i].ok = 1; }))',
  'const t = Date.now(); const id = await flow.step("a", () => randomUUID()); await flow.step("b", () => pay(id)); log(t)',
])('lets through %s', (code) => expect(verdictOn(code)).toBeUndefined());
