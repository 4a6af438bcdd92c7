import { query } from './dom.js';

/** Shows an error's words in the page's `#problem` alert. */
export function report(error: unknown): void {
  const problem = query('#problem');
  Object.assign(problem, { hidden: false, textContent: error instanceof Error ? error.message : String(error) });
  problem.scrollIntoView({ block: 'nearest' });
}

/** Takes the alert away. */
export function clearProblem(): void {
  query('#problem').hidden = true;
}
