import { reportNetcodeSoak } from '../soak/netcode-report.js';
import { reportStackSoak } from '../soak/stack/stack-report.js';
import type { Report, Suite, SuiteContext } from '../suite.js';

const SOAKS: readonly ((context: SuiteContext) => Promise<Report>)[] = [reportNetcodeSoak, reportStackSoak];

export const suite: Suite = {
  about: 'long runs on bad networks: nothing lost, nothing leaked',
  async run(context) {
    const reports: Report[] = [];
    // One at a time, since each measures the whole heap.
    for (const soak of SOAKS) reports.push(await soak(context));
    return { tables: reports.flatMap(({ tables }) => tables), targets: reports.flatMap(({ targets }) => targets) };
  },
};
