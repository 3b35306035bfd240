/**
 * Declares the cases as one group. Jest ends each `describe` before it begins the next, so each would
 * wait for its slowest case. Here a `describe` only adds its title to the names, and can hold no hook.
 */
export function sideBySide(test, allCases) {
  const titles = [];
  const titled =
    (declare) =>
    (name, ...rest) =>
      declare([...titles, name].join(' '), ...rest);
  const forms = Object.assign(titled(test), test, {
    alone: titled(test.alone),
    overTime: titled(test.overTime),
  });

  const { describe } = globalThis;
  globalThis.describe = (title, declare) => {
    titles.push(title);
    declare();
    titles.pop();
  };
  try {
    for (const cases of allCases) cases(forms);
  } finally {
    globalThis.describe = describe;
  }
}
