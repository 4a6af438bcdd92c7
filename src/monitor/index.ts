export { createMonitor } from './monitor.js';
