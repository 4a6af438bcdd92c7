export { type Catalogue, createCatalogue } from './catalogue.js';
export {
  bitWidth,
  type Cell,
  cellBits,
  type CellValue,
  codeCell,
  maxCellBits,
  PaddedReader,
  PaddedWriter,
  readCells,
  sameCellValue,
  writeCells,
} from './cell.js';
export { structCoder } from './composite-fields.js';
export { checkName, extendFields, fieldTerms } from './declaration.js';
export { coderOf, type FieldCoder, quantise } from './field.js';
export { checkPriority } from './message.js';
export * from './public.js';
