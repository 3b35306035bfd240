type Json = string | number | boolean | null | undefined | Json[] | { [key: string]: Json };

/** What is left of a value once it has been stored. A date is then text. */
export type AsJson<Value> = unknown extends Value
  ? Value
  : Value extends Json
    ? Value
    : Value extends { toJSON(): infer Stored }
      ? Stored
      : Value extends ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>
        ? Record<never, never>
        : { [Key in keyof Value]: AsJson<Value[Key]> };
