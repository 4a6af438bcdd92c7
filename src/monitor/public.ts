export { createMonitor, type Monitor, type MonitorOptions } from './monitor.js';
export type { MonitorSource } from './source.js';
