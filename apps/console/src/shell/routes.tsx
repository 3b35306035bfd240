import { Component, type ReactNode } from 'react';
import { Route, Switch } from 'wouter';
import { AgentPage } from '../pages/agents/agent.tsx';
import { AgentsPage } from '../pages/agents/agents.tsx';
import { ApprovalsPage } from '../pages/approvals/inbox.tsx';
import { AuditPage } from '../pages/audit.tsx';
import { BatchesPage, BatchPage } from '../pages/batches.tsx';
import { DeadLettersPage } from '../pages/dead-letters.tsx';
import { ExperimentPage, ExperimentsPage } from '../pages/experiments.tsx';
import { KeysPage } from '../pages/keys.tsx';
import { McpPage } from '../pages/mcp.tsx';
import { OverviewPage } from '../pages/overview/overview.tsx';
import { ParkedPage } from '../pages/parked.tsx';
import { PolicyPage } from '../pages/policy/policy.tsx';
import { ModelRequestPage } from '../pages/runs/model-request.tsx';
import { RunPage } from '../pages/runs/run.tsx';
import { RunsPage } from '../pages/runs/runs.tsx';
import { SchedulesPage } from '../pages/schedules/schedules.tsx';
import { BudgetPage } from '../pages/spend/budget.tsx';
import { SpendPage } from '../pages/spend/spend.tsx';
import { ThreadPage, ThreadsPage } from '../pages/threads.tsx';
import { UserPage } from '../pages/user.tsx';
import { Page } from '../ui/layout.tsx';
import { Empty, Fault } from '../ui/states.tsx';
import { useSections } from './navigation.tsx';

/** A page that breaks leaves the way to the others open. */
class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError = (error: Error): object => ({ error });

  override render(): ReactNode {
    const { error } = this.state;
    if (!error) return this.props.children;
    return (
      <Page title="This page broke">
        <Fault error={error} retry={() => location.reload()} />
      </Page>
    );
  }
}

function Home(): ReactNode {
  const [first] = useSections();
  if (first?.path === '/') return <OverviewPage />;
  if (first) return first.path === '/runs' ? <RunsPage /> : <ApprovalsPage />;
  return (
    <Page title="Overview">
      <Empty title="This key reads nothing">
        Sign in with one that has the role viewer, approver or developer.
      </Empty>
    </Page>
  );
}

/** The router leaves a colon, which an id may have, encoded. */
const named = (param = ''): string => param.replace(/%3A/gi, ':');

export function Routes(): ReactNode {
  return (
    <Boundary>
      <Switch>
        <Route path="/" component={Home} />
        <Route path="/approvals/:id?">{({ id }) => <ApprovalsPage id={named(id)} />}</Route>
        <Route path="/runs" component={RunsPage} />
        <Route path="/runs/:id">{({ id }) => <RunPage id={named(id)} />}</Route>
        <Route path="/runs/:id/request">{({ id }) => <ModelRequestPage id={named(id)} />}</Route>
        <Route path="/threads" component={ThreadsPage} />
        <Route path="/threads/:id">{({ id }) => <ThreadPage id={named(id)} />}</Route>
        <Route path="/user" component={UserPage} />
        <Route path="/batches" component={BatchesPage} />
        <Route path="/batches/:id">{({ id }) => <BatchPage id={named(id)} />}</Route>
        <Route path="/spend" component={SpendPage} />
        <Route path="/spend/:name">{({ name }) => <BudgetPage name={named(name)} />}</Route>
        <Route path="/policy" component={PolicyPage} />
        <Route path="/mcp" component={McpPage} />
        <Route path="/parked" component={ParkedPage} />
        <Route path="/agents" component={AgentsPage} />
        <Route path="/agents/:name">{({ name }) => <AgentPage name={named(name)} />}</Route>
        <Route path="/experiments" component={ExperimentsPage} />
        <Route path="/experiments/:id">{({ id }) => <ExperimentPage id={named(id)} />}</Route>
        <Route path="/schedules" component={SchedulesPage} />
        <Route path="/audit" component={AuditPage} />
        <Route path="/dead-letters" component={DeadLettersPage} />
        <Route path="/keys" component={KeysPage} />
        <Route>
          <Page title="Not found">
            <Empty title="The console has no such page">Check the link.</Empty>
          </Page>
        </Route>
      </Switch>
    </Boundary>
  );
}
