import { api } from './api.ts';
import { budgets } from './budgets.ts';
import { limits } from './limits.ts';
import { models } from './models.ts';
import { providers } from './providers.ts';
import { reports } from './reports.ts';
import { resume } from './resume.ts';
import { routing } from './routing.ts';
import { story } from './story.ts';
import { streaming } from './streaming.ts';
import { tools } from './tools.ts';
import { topics } from './topics.ts';

export const ON_BOTH_RUNTIMES = [
  story,
  models,
  providers,
  routing,
  streaming,
  resume,
  budgets,
  limits,
  reports,
  tools,
  api,
  topics,
];
