import { Module } from '@nestjs/common';
import { CoreModule } from '../core/core.module.ts';
import { Families } from './forks/families.ts';
import { Forks } from './forks/forks.ts';
import { PolicyTestsController } from './policy-tests/policy-tests.controller.ts';
import { PolicyTests } from './policy-tests/policy-tests.ts';
import { RequestsController } from './requests/requests.controller.ts';
import { ResumesController } from './resumes/resumes.controller.ts';
import { Resumes } from './resumes/resumes.ts';
import { TrajectoriesController } from './trajectories/trajectories.controller.ts';
import { TrialsController } from './trials/trials.controller.ts';
import { Trials } from './trials/trials.ts';

/** What reads a run that has been, or starts another from it. */
@Module({
  imports: [CoreModule],
  controllers: [
    ResumesController,
    TrialsController,
    PolicyTestsController,
    TrajectoriesController,
    RequestsController,
  ],
  providers: [Resumes, Trials, Families, Forks, PolicyTests],
  exports: [Families, Resumes],
})
export class LabModule {}
