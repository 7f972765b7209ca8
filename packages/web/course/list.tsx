import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { CourseView } from '#api/accounts/courses.ts';
import { listAll } from '../api/client.ts';
import { useLoad } from '../api/use-load.ts';
import { count, words } from '../format.ts';
import { NewCourseLink } from '../requests/list.tsx';
import { hrefOf } from '../route.ts';
import { Badge, Card, PageHeading } from '../ui/basics.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { matches, Search } from '../ui/search.tsx';
import { Table, TwoLines } from '../ui/table.tsx';
import { When } from '../viewer.tsx';

export const CourseState = ({ state }: Pick<CourseView, 'state'>): VNode => (
  <Badge tone={({ active: 'good', suspended: 'warn', ended: 'plain' } as const)[state]}>{words(state)}</Badge>
);

const endedLast = (a: CourseView, b: CourseView): number => Number(a.state === 'ended') - Number(b.state === 'ended');

export function CourseListPage(): VNode {
  const load = useLoad(() => listAll('GET /v1/courses'), []);
  const [search, setSearch] = useState('');
  return (
    <>
      <PageHeading title="Courses" actions={<NewCourseLink />} />
      <Card title="Courses and projects" actions={<Search label="Find a course" onChange={setSearch} />}>
        <Loaded from={load}>
          {(courses) => (
            <Table
              key={search}
              label="Courses"
              rows={courses.filter(({ tag, name }) => matches(search, tag, name)).sort(endedLast)}
              pageSize={25}
              empty={courses.length > 0 ? 'No course matches.' : 'There are no courses yet.'}
              columns={[
                {
                  title: 'Course',
                  cell: ({ tag, name }) => <TwoLines top={<a href={hrefOf('courses', tag)}>{name}</a>} below={tag} />,
                },
                { title: 'State', cell: ({ state }) => <CourseState state={state} /> },
                { title: 'Ends', wideOnly: true, cell: ({ endsAt }) => (endsAt ? <When at={endsAt} /> : 'Never') },
                { title: 'Students', kind: 'number', cell: ({ studentCount }) => count(studentCount) },
              ]}
            />
          )}
        </Loaded>
      </Card>
    </>
  );
}
