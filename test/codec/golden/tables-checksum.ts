import { createHash } from 'node:crypto';
import { TRAINED } from '../../../src/codec/predictive/trained-tables.js';

/** The SHA-256 of the tables' values, whatever the layout of their file. */
export function tablesChecksum(): string {
  const { weights, flags, choices, distributions } = TRAINED;
  return createHash('sha256')
    .update(JSON.stringify([weights, flags, choices, distributions]))
    .digest('hex');
}
