import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { api } from '../api/client.ts';
import { useLoad } from '../api/use-load.ts';
import { Brand, Notice, PageHeading } from '../ui/basics.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { leaveFor } from './arrival.ts';

export function SignInPage({ failure }: { failure: Error | undefined }): VNode {
  const providers = useLoad(() => api('GET /v1/sign-in/providers'), []);
  const [error, setError] = useState(failure);
  return (
    <main class="entrance">
      <Brand />
      <div class="card stack">
        <PageHeading title="Sign in" note="See your hours, jobs and storage on the cluster." />
        {error && <Notice tone="bad">{error.message}</Notice>}
        <Loaded from={providers}>
          {({ items }) =>
            items.length === 0 ? (
              <Notice>This cluster signs people in by link. Ask its admin for one.</Notice>
            ) : (
              items.map(({ id, name }, index) => (
                <button
                  key={id}
                  type="button"
                  class={index === 0 ? 'primary' : undefined}
                  onClick={() => leaveFor(id).catch(setError)}
                >
                  Continue with {name}
                </button>
              ))
            )
          }
        </Loaded>
      </div>
    </main>
  );
}
