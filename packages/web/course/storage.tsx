import type { VNode } from 'preact';
import { usedOfQuota } from '../student/storage.tsx';
import { Card, Notice } from '../ui/basics.tsx';
import { ListTable, TwoLines } from '../ui/table.tsx';
import type { PartProps } from './part.ts';

export const CourseStorage = ({ course: { tag } }: PartProps): VNode => (
  <Card title="Folder and workspaces" note="TAs write to the course folder, and students read it">
    <ListTable
      list="GET /v1/courses/{tag}/storage"
      input={{ params: { tag } }}
      pageSize={25}
      label="Folder and workspaces"
      empty="The course has no directories."
      columns={[
        {
          title: 'Directory',
          cell: ({ area, team, user, path, problem }) => (
            <>
              <TwoLines top={area === 'course' ? 'Course folder' : `Workspace of ${team ?? user}`} below={path} />
              {problem && <Notice tone="warn">{problem}</Notice>}
            </>
          ),
        },
        { title: 'Used', kind: 'number', cell: usedOfQuota },
      ]}
    />
  </Card>
);
