const { rawJSON } = JSON as unknown as { rawJSON(text: string): unknown };

const keepDigits = (_key: string, value: unknown, { source = '' } = {}): unknown =>
  typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER ? rawJSON(source) : value;

/** Arguments may come as an object. Written out again, a long id must have its own digits, or the gate would pass a rounded one. */
export const parseReply = (text: string): unknown =>
  JSON.parse(text, /\d{16}/.test(text) ? keepDigits : undefined);
