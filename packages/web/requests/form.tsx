import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { SiteOffer } from '#api/accounts/site.ts';
import type { CourseDefinition } from '#policy/course.ts';
import { formatDuration, formatSize } from '#policy/quantities.ts';
import { api } from '../api/client.ts';
import { age, plural } from '../format.ts';
import { hrefOf } from '../route.ts';
import { Card, PageHeading } from '../ui/basics.tsx';
import { Choice, Field, Form, namesIn, type Values } from '../ui/form.tsx';
import { useViewer } from '../viewer.tsx';

type JobType = SiteOffer['jobTypes'][number];

function definitionOf(value: Values, jobTypes: JobType[]): CourseDefinition {
  const withUnit = (name: string, unit: string): string | undefined => value(name) && `${value(name)}${unit}`;
  const [size, folder, each] = [
    Number(value('teams.size')),
    withUnit('folder.quota', 'GB'),
    withUnit('workspace.each', 'GB'),
  ];
  const chosen = jobTypes.filter(({ name }) => value(`jobTypes.${name}`));
  if (chosen.length === 0) throw new Error('Choose at least one job type.');
  return {
    tag: value('tag')?.toLowerCase() ?? '',
    name: value('name') ?? '',
    kind: value('kind') === 'project' ? 'project' : undefined,
    term: value('term'),
    ends: value('ends'),
    expected: {
      students: Number(value('expected.students')),
      concurrency: Number(value('expected.concurrency')) / 100,
    },
    budget: withUnit('budget', 'h') ?? '',
    reserve: withUnit('reserve', 'h'),
    jobTypes: Object.fromEntries(
      chosen.map(({ name }) => [name, { maxRuntime: value(`jobTypes.${name}.maxRuntime`) }]),
    ),
    teams: size > 1 ? { size } : undefined,
    folder: folder ? { quota: folder } : undefined,
    workspace: each ? { each } : undefined,
    tas: namesIn(value('tas')),
  };
}

function describe({ priority, perJob: { gpus, cpus, memoryBytes }, maxRuntimeSeconds }: JobType): string {
  const limits = [gpus && plural(gpus, 'GPU'), cpus && plural(cpus, 'core'), memoryBytes && formatSize(memoryBytes)];
  const what = priority === 'interactive' ? 'Notebooks, which go first' : 'Batch jobs, which give way to notebooks';
  return `${what}. Up to ${[...limits.filter(Boolean), age(maxRuntimeSeconds)].join(', ')}.`;
}

function JobTypeFields({ type }: { type: JobType }): VNode {
  const [isChosen, setChosen] = useState(false);
  return (
    <div class="fields">
      <Choice name={`jobTypes.${type.name}`} checked={isChosen} onChange={setChosen} hint={describe(type)}>
        {type.name}
      </Choice>
      {isChosen && (
        <Field
          name={`jobTypes.${type.name}.maxRuntime`}
          label={`Longest ${type.name} run`}
          placeholder={formatDuration(type.maxRuntimeSeconds)}
          hint="Such as 45m or 24h. Shorter runs mean shorter queues."
        />
      )}
    </div>
  );
}

function EndFields({ terms }: Pick<SiteOffer, 'terms'>): VNode {
  const [term, setTerm] = useState(terms[0]?.name ?? '');
  const options = terms.map(({ name }): [string, string] => [name, `The term ${name}`]);
  return (
    <>
      <Field name="term" label="Ends with" options={[...options, ['', 'A date']]} onChange={setTerm} />
      {term === '' && <Field name="ends" label="Last day" type="date" required />}
    </>
  );
}

/** The questions that a cluster's admins ask of a new course. An admin's own answers need no review. */
export function RequestFormPage(): VNode {
  const { site, isAdmin } = useViewer();

  async function send(value: Values): Promise<void> {
    const input = { body: definitionOf(value, site.jobTypes), query: { reason: value('reason') } };
    location.hash = isAdmin
      ? hrefOf('courses', (await api('POST /v1/courses', input)).tag)
      : hrefOf('requests', (await api('POST /v1/requests', input)).id);
  }

  return (
    <div class="stack narrow">
      <PageHeading
        title={isAdmin ? 'New course' : 'Request a course'}
        note="Estimates are enough. The students come later, from a roster."
      />
      <Form action={isAdmin ? 'Create the course' : 'Send the request'} onSubmit={send}>
        <Card title="Course">
          <div class="fields">
            <Field name="name" label="Name" required />
            <Field name="tag" label="Tag" hint="Short, such as aml. It names accounts and folders." required />
            <Field
              name="kind"
              label="Kind"
              options={[
                ['course', 'Course'],
                ['project', 'Thesis or project'],
              ]}
            />
            <EndFields terms={site.terms} />
          </div>
        </Card>
        <Card title="People">
          <div class="fields">
            <Field name="expected.students" label="Students" type="number" min={1} required />
            <Field
              name="expected.concurrency"
              label="At work at once (%)"
              type="number"
              min={1}
              max={100}
              initial="40"
              hint="At the peak, before a deadline"
              required
            />
            <Field name="teams.size" label="Team size" type="number" min={1} initial="1" hint="1 if they work alone" />
            <Field name="tas" label="TAs" hint={isAdmin ? 'Logins' : 'Logins. You become one yourself.'} />
          </div>
        </Card>
        <Card title="Job types">
          {site.jobTypes.map((type) => (
            <JobTypeFields key={type.name} type={type} />
          ))}
        </Card>
        <Card title="Hours and data">
          <div class="fields">
            <Field
              name="budget"
              label="Hours for each"
              type="number"
              min={1}
              hint="Each team, or each student without teams"
              required
            />
            <Field
              name="reserve"
              label="Hours in reserve"
              type="number"
              min={0}
              hint="For TAs to hand out as top-ups"
            />
            <Field
              name="folder.quota"
              label="Course data (GB)"
              type="number"
              min={1}
              hint="A folder that all students read"
            />
            <Field
              name="workspace.each"
              label="Workspace (GB)"
              type="number"
              min={1}
              hint="For each team or student, besides the home"
            />
          </div>
          <Field
            name="reason"
            label="Note"
            type="lines"
            hint="Deadlines, labs, software, or anything else that the admin should know"
          />
        </Card>
      </Form>
    </div>
  );
}
