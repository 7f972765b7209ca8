import type { VNode } from 'preact';
import type { CourseView } from '#api/accounts/courses.ts';
import { api } from '../api/client.ts';
import { useLoad } from '../api/use-load.ts';
import { plural } from '../format.ts';
import { JobsCard } from '../jobs/jobs-card.tsx';
import { hrefOf } from '../route.ts';
import { Notice, PageHeading, Tabs } from '../ui/basics.tsx';
import { useDialog } from '../ui/dialog.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Until } from '../viewer.tsx';
import { CourseState } from './list.tsx';
import { Overview } from './overview.tsx';
import type { PartProps } from './part.ts';
import { People } from './people.tsx';
import { Roster } from './roster.tsx';
import { Statement } from './statement.tsx';
import { CourseStorage } from './storage.tsx';
import { Teams } from './teams.tsx';
import { TopUpDialog } from './top-up.tsx';

const Jobs = ({ course }: PartProps): VNode => <JobsCard title="Jobs" filter={{ course: course.tag }} queueOnly />;

const PARTS: { path: string; label: string; View(props: PartProps): VNode }[] = [
  { path: '', label: 'Overview', View: Overview },
  { path: 'people', label: 'People', View: People },
  { path: 'teams', label: 'Teams', View: Teams },
  { path: 'roster', label: 'Roster', View: Roster },
  { path: 'jobs', label: 'Jobs', View: Jobs },
  { path: 'storage', label: 'Storage', View: CourseStorage },
  { path: 'statement', label: 'Statement', View: Statement },
];

function Course({ course, part }: { course: CourseView; part: string }): VNode {
  const { tag, name, state, studentCount, endsAt, directory } = course;
  const [dialog, open] = useDialog();
  const parts = PARTS.filter(({ View }) => View !== Teams || course.hasTeams);
  const View = parts.find(({ path }) => path === part)?.View ?? Overview;
  return (
    <>
      <PageHeading
        title={name}
        note={
          <>
            {tag} · {plural(studentCount, 'student')}
            <Until at={endsAt} /> {state !== 'active' && <CourseState state={state} />}
          </>
        }
        actions={
          <button type="button" onClick={() => open((close) => <TopUpDialog tag={tag} to="all" onClose={close} />)}>
            Top up everyone
          </button>
        }
      />
      <Tabs
        label="Course"
        tabs={parts.map(({ path, label }) => ({ label, href: hrefOf('courses', tag, path) }))}
        current={hrefOf('courses', tag, part)}
      />
      {directory?.problem && <Notice tone="warn">The directory group was not followed: {directory.problem}</Notice>}
      <View course={course} open={open} />
      {dialog}
    </>
  );
}

export function CoursePage({ tag, part = '' }: { tag: string; part: string | undefined }): VNode {
  const load = useLoad(() => api('GET /v1/courses/{tag}', { params: { tag } }), [tag]);
  return (
    <>
      {load.error && !load.value && <PageHeading title={tag} />}
      <Loaded from={load}>{(course) => <Course course={course} part={part} />}</Loaded>
    </>
  );
}
