import { buffer } from 'node:stream/consumers';
import { getHeapSnapshot } from 'node:v8';

interface Snapshot {
  readonly snapshot: { readonly meta: { readonly node_fields: string[]; readonly node_types: [string[]] } };
  readonly nodes: number[];
  readonly strings: string[];
}

/** The engine's own lists, as of the code that depends on each shape. They grow as it compiles, and keep nothing alive. */
const WEAK_LIST = 'system / WeakArrayList';

/** All that is reachable, native buffers too, and the part that is compiled code. */
export async function takeCensus(): Promise<{ bytes: number; codeBytes: number }> {
  // A fuzzer leaves strings that are not valid UTF-8, which a strict decoder would refuse.
  const { snapshot, nodes, strings } = JSON.parse(String(await buffer(getHeapSnapshot()))) as Snapshot;
  const { node_fields: fields, node_types: types } = snapshot.meta;
  const [type, size, code] = [fields.indexOf('type'), fields.indexOf('self_size'), types[0].indexOf('code')];
  const [name, hidden, weakList] = [fields.indexOf('name'), types[0].indexOf('hidden'), strings.indexOf(WEAK_LIST)];
  const census = { bytes: 0, codeBytes: 0 };
  for (let at = 0; at < nodes.length; at += fields.length) {
    census.bytes += nodes[at + size]!;
    if (nodes[at + type] === code || (nodes[at + type] === hidden && nodes[at + name] === weakList))
      census.codeBytes += nodes[at + size]!;
  }
  return census;
}

/** All that is reachable but compiled code, which comes and goes by hundreds of KiB. */
export async function dataBytes(): Promise<number> {
  const { bytes, codeBytes } = await takeCensus();
  return bytes - codeBytes;
}
