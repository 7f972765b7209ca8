import { render, type VNode } from 'preact';
import { sessionKey } from './api/session-key.ts';
import { useWindowValue } from './route.ts';
import { Shell } from './shell.tsx';
import { completeArrival, isLink } from './sign-in/arrival.ts';
import { SignInPage } from './sign-in/page.tsx';

let failure: Error | undefined;

function App(): VNode {
  const key = useWindowValue('storage', sessionKey.get);
  if (key === null) return <SignInPage failure={failure} />;
  // Someone who is signed in already has no use for the news that their link was spent.
  failure = undefined;
  return <Shell key={key} />;
}

// Pasting a link into an open tab changes only the fragment, which loads nothing by itself.
addEventListener('hashchange', () => isLink() && location.reload());

await completeArrival().catch((error: Error) => {
  failure = error;
});
render(<App />, document.getElementById('app') as HTMLElement);
