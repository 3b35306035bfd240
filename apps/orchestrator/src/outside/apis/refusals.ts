import { canonicalJson, isJsonObject, validationFailed } from '@belay/messages';
import { matchesGlob } from '@belay/rules';
import type { Ask, Fields } from './api.ts';

// What a request may not ask for. A field that is in none of these tables goes on to a provider of its API.

/** The values that ask for nothing. Such a field is left out. */
const IDLE: Record<string, unknown[]> = {
  n: [1],
  best_of: [1],
  logprobs: [false],
  top_logprobs: [0],
  background: [false],
  modalities: [['text']],
  service_tier: ['auto', 'default', 'standard_only'],
  speed: ['standard'],
  inference_geo: ['global'],
  mcp_servers: [[]],
};

const named = (names: string, why: string): [string, string][] =>
  names.split(' ').map((name) => [name, why]);

/** No reply of Belay's could hold what these ask for. */
const UNSUPPORTED = new Map([
  ...named('n best_of', 'Belay gives one answer. Send a request for each.'),
  ...named('functions function_call', 'Use tools and tool_choice.'),
  ...named(
    'logprobs top_logprobs audio modalities background',
    'Belay does not support it. Remove it.',
  ),
  ...named(
    'messages input system instructions previous_response_id max_tokens max_completion_tokens max_output_tokens n_predict num_predict max_new_tokens',
    'It belongs to another API. Remove it.',
  ),
]);

const BREAKS_A_HOLD = 'It can cost more than Belay holds for a call, and so pass a cap.';
const PASSES_THE_GATE = 'The provider would run it, so its calls would not pass the gate.';

const NEEDS_LEAVE = new Map([
  ...named(
    'service_tier speed inference_geo prediction conversation prompt models fallbacks route extra_body',
    BREAKS_A_HOLD,
  ),
  ...named('web_search_options search_parameters plugins mcp_servers container', PASSES_THE_GATE),
]);

function objectionTo(name: string, value: unknown): string | undefined {
  if (name === 'service_tier' && value === 'flex') return undefined;
  // Clearing old blocks is free. A summary is a second call.
  if (name === 'context_management' && /"type":"compact/.test(JSON.stringify(value)))
    return BREAKS_A_HOLD;
  return NEEDS_LEAVE.get(name);
}

/** A cache entry that lasts an hour costs more to write than the price that is held. */
function hasLongCache({ instructions, history, tools, settings }: Ask): boolean {
  const marks = [
    ...[...instructions, ...history].map(({ mark }) => mark),
    ...tools.map(({ extra }) => extra),
    settings.verbatim?.fields,
  ];
  return marks.some((mark) => {
    const { ttl = '5m' } = isJsonObject(mark?.cache_control) ? mark.cache_control : {};
    return ttl !== '5m';
  });
}

/** Without the fields that ask for nothing. `allowed` are the operator's patterns. */
export function withinBounds(ask: Ask, allowed: string[]): Ask {
  const { verbatim = { fields: {} } } = ask.settings;
  const asked = Object.entries(verbatim.fields).filter(
    ([name, value]) =>
      !Object.hasOwn(IDLE, name) ||
      IDLE[name]?.every((one) => canonicalJson(one) !== canonicalJson(value)),
  );
  const unlessAllowed = (path: string, name: string, why: string | undefined | false) =>
    why && !allowed.some((pattern) => matchesGlob(pattern, name))
      ? [
          {
            path,
            message: `${why} Remove it, or have the operator add "${name}" to outside.allow in belay.yaml.`,
          },
        ]
      : [];
  const errors = [
    ...asked.flatMap(([name, value]) => {
      const message = UNSUPPORTED.get(name);
      return message
        ? [{ path: name, message }]
        : unlessAllowed(name, name, objectionTo(name, value));
    }),
    ...(verbatim.hostedTools ?? []).flatMap(({ type }) =>
      unlessAllowed(
        'tools',
        String(type),
        `A tool of the type "${type}" is no function, so Belay cannot bound its cost or promise that its calls pass the gate.`,
      ),
    ),
    ...unlessAllowed('cache_control.ttl', 'cache_control.ttl', hasLongCache(ask) && BREAKS_A_HOLD),
  ];
  if (errors.length > 0) throw validationFailed(errors.slice(0, 20));
  const fields: Fields = Object.fromEntries(asked);
  return { ...ask, settings: { ...ask.settings, verbatim: { ...verbatim, fields } } };
}
