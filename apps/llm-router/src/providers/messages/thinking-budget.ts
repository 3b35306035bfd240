import type Anthropic from '@anthropic-ai/sdk';

const LEAST_BUDGET = 1024;
const SHARE_OF_OUTPUT = 0.75;

/** An agent may lower a client's `max_tokens`, and Anthropic refuses a budget for thinking that is not below it. */
export function withThinkingThatFits(
  body: Anthropic.MessageCreateParams,
  betas = '',
): Anthropic.MessageCreateParams {
  const { thinking, max_tokens: most } = body;
  // There the budget is for all of a turn's answers, and may be larger.
  if (betas.includes('interleaved-thinking')) return body;
  if (thinking?.type !== 'enabled' || thinking.budget_tokens < most) return body;
  const budget_tokens = Math.max(LEAST_BUDGET, Math.floor(most * SHARE_OF_OUTPUT));
  return { ...body, thinking: { ...thinking, budget_tokens } };
}
