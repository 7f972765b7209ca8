import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { AuditPage } from './admin/audit.tsx';
import { ClusterPage } from './admin/cluster.tsx';
import { ReservationsPage } from './admin/reservations.tsx';
import { StoragePage } from './admin/storage.tsx';
import { api } from './api/client.ts';
import { sessionKey } from './api/session-key.ts';
import { SLOW_MS, useLoad } from './api/use-load.ts';
import { CourseListPage } from './course/list.tsx';
import { CoursePage } from './course/page.tsx';
import { RequestFormPage } from './requests/form.tsx';
import { RequestListPage } from './requests/list.tsx';
import { RequestPage } from './requests/page.tsx';
import { hrefOf, useRoute } from './route.ts';
import { PersonPage } from './student/page.tsx';
import { Brand, PageHeading, type Tab, Tabs } from './ui/basics.tsx';
import { ActionButton } from './ui/form.tsx';
import { Loaded } from './ui/loaded.tsx';
import { type Viewer, ViewerContext } from './viewer.tsx';

const ADMIN_TABS: Tab[] = [
  { label: 'Cluster', href: hrefOf('') },
  { label: 'Courses', href: hrefOf('courses') },
  { label: 'Requests', href: hrefOf('requests') },
  { label: 'Reservations', href: hrefOf('reservations') },
  { label: 'Storage', href: hrefOf('storage') },
  { label: 'Audit log', href: hrefOf('audit') },
];

const tabsFor = ({ me, isAdmin }: Viewer): Tab[] =>
  isAdmin
    ? ADMIN_TABS
    : [
        { label: 'My work', href: hrefOf('') },
        ...(me.taOf.length > 0 ? [{ label: 'Courses', href: hrefOf('courses') }] : []),
        { label: 'Requests', href: hrefOf('requests') },
      ];

/** This only chooses what to draw. The API decides what anyone may see. */
function pageAt([section, id, part]: string[], { me, isAdmin }: Viewer): VNode {
  if (section === undefined) return me.login ? <PersonPage login={me.login} /> : <ClusterPage />;
  if (section === 'courses') return id ? <CoursePage key={id} tag={id} part={part} /> : <CourseListPage />;
  if (section === 'new-course') return <RequestFormPage />;
  if (section === 'requests') return id ? <RequestPage key={id} id={id} /> : <RequestListPage />;
  if (isAdmin && section === 'people' && id) return <PersonPage key={id} login={id} />;
  if (isAdmin && section === 'reservations') return <ReservationsPage />;
  if (isAdmin && section === 'storage') return <StoragePage />;
  if (isAdmin && section === 'audit') return <AuditPage />;
  return <PageHeading title="No such page" note={<a href={hrefOf('')}>Go to the start page</a>} />;
}

async function loadViewer(): Promise<Viewer> {
  const [me, site] = await Promise.all([api('GET /v1/me'), api('GET /v1/site/offer')]);
  return { me, site, isAdmin: me.role === 'admin' };
}

async function signOut(): Promise<void> {
  await api('DELETE /v1/sign-in');
  history.replaceState(null, '', '/');
  sessionKey.set(null);
}

export function Shell(): VNode {
  const route = useRoute();
  const { value: viewer, error } = useLoad(loadViewer, [], SLOW_MS);
  useEffect(() => void scrollTo(0, 0), [route[0], route[1]]);
  return (
    <ViewerContext.Provider value={viewer}>
      <header class="top-bar">
        <Brand />
        {viewer && <Tabs label="Main" tabs={tabsFor(viewer)} current={hrefOf(route[0] ?? '')} />}
        <div class="row">
          <span class="muted">{viewer?.me.name}</span>
          <ActionButton onClick={signOut}>Sign out</ActionButton>
        </div>
      </header>
      <main>{viewer ? pageAt(route, viewer) : <Loaded from={{ value: undefined, error }}>{() => null}</Loaded>}</main>
    </ViewerContext.Provider>
  );
}
