import type { CourseView } from '#api/accounts/courses.ts';
import type { OpenDialog } from '../ui/dialog.tsx';

/** What each tab of a course's page is given. */
export interface PartProps {
  course: CourseView;
  open: OpenDialog;
}
