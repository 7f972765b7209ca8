import Type, { type Static } from 'typebox';
import {
  CalendarDate,
  Closed,
  Instant,
  Matching,
  Name,
  Nullable,
  PositiveCount,
  PositiveDuration,
  Text,
} from '#policy/fields.ts';
import { GpuModel } from '#policy/resources.ts';
import { dryRun, NoContent, operations, Page, pageQuery, reason } from '../operation.ts';

const whenFields = {
  name: Text(200),
  starts: Matching(
    String.raw`now|[1-9]\d{3}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:\d\d)?`,
    'a time at the site such as 2027-09-21 10:00, an instant with its offset, or now',
  ),
  duration: PositiveDuration,
  weeklyUntil: Type.Optional({ ...CalendarDate, description: 'Repeats at the same local time through this day.' }),
};

export const ReservationRequest = Closed({
  ...whenFields,
  account: Type.String({ ...Text(100), description: 'Gives the course, the pool and the size of a seat.' }),
  seats: Type.Integer({ ...PositiveCount, description: "How many of the account's default jobs to hold room for." }),
  gpuModel: Type.Optional(GpuModel),
  maxRuntime: Type.Optional(
    Type.String({ ...PositiveDuration, description: "The account's maxRuntime for jobs submitted during a session." }),
  ),
});
export type ReservationRequest = Static<typeof ReservationRequest>;

export const MaintenanceRequest = Closed({
  ...whenFields,
  pool: Type.Optional(Name),
  nodes: Type.Optional(
    Type.Array(Text(100), { minItems: 1, maxItems: 10_000, description: 'Left out, all of the pool or the site.' }),
  ),
});
export type MaintenanceRequest = Static<typeof MaintenanceRequest>;

const bookingFields = {
  id: Type.String(),
  name: Type.String(),
  sessions: Type.Array(Type.Object({ startsAt: Instant, endsAt: Instant }), { description: 'Those not yet over.' }),
  nodes: Type.Array(Type.String()),
  createdBy: Type.String(),
};

export const ReservationView = Type.Object({
  ...bookingFields,
  course: Type.String(),
  account: Type.String(),
  pool: Type.String(),
  seats: Type.Integer(),
  seatsHeld: Type.Integer({
    description: 'Fewer than `seats` while nodes are out of service and no others have room.',
  }),
  maxRuntimeSeconds: Nullable(Type.Integer()),
});
export type ReservationView = Static<typeof ReservationView>;

export const MaintenanceView = Type.Object(bookingFields);
export type MaintenanceView = Static<typeof MaintenanceView>;

const readers = ['provisioner', 'spawner', 'monitor', 'user'] as const;
const removal = { allow: [], query: Closed({ reason }), response: { 204: NoContent } } as const;

export const reservationOperations = operations({
  'POST /v1/reservations': {
    summary: 'Hold seats for a lab or an exam',
    description: 'Once or weekly. 409 `reservation_clash` names the first session that has no room, and why.',
    allow: [],
    query: Closed({ dryRun, reason }),
    body: ReservationRequest,
    response: { 200: ReservationView, 201: ReservationView },
  },
  'GET /v1/reservations': {
    summary: 'List the reservations that are not yet over',
    allow: readers,
    query: Closed({ course: Type.Optional(Text(100)), ...pageQuery }),
    response: { 200: Page(ReservationView) },
  },
  'DELETE /v1/reservations/{id}': { summary: 'Cancel a reservation', ...removal },
  'POST /v1/maintenance-windows': {
    summary: 'Announce a maintenance window',
    description:
      'No job starts that could run into it. One that would take seats from a reservation is 409 unless `force` is set.',
    allow: [],
    query: Closed({ dryRun, reason, force: Type.Optional(Type.Boolean()) }),
    body: MaintenanceRequest,
    response: { 200: MaintenanceView, 201: MaintenanceView },
  },
  'GET /v1/maintenance-windows': {
    summary: 'List the maintenance windows that are not yet over',
    allow: readers,
    query: Closed(pageQuery),
    response: { 200: Page(MaintenanceView) },
  },
  'DELETE /v1/maintenance-windows/{id}': { summary: 'Cancel a maintenance window, or end it early', ...removal },
});
