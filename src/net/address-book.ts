import { describe } from '../base/index.js';
import { type Catalogue, createCatalogue, type Declaration, type Message, type Rpc } from '../schema/index.js';
import { ADDRESS } from './wire.js';

const NONE: readonly Declaration[] = [];

/** A server makes hundreds of connections from one list, and they share the work and the memory of numbering it. */
const books = /* @__PURE__ */ new WeakMap<readonly Declaration[], AddressBook>();

/** The wire address of each declared message and call. */
export class AddressBook {
  readonly catalogue: Catalogue;
  readonly #listed: readonly Declaration[];
  readonly #addresses = new Map<Declaration, number>();

  static of(declarations = NONE): AddressBook {
    const known = books.get(declarations);
    if (known && known.#isOf(declarations)) return known;
    const book = new AddressBook(declarations);
    books.set(declarations, book);
    return book;
  }

  private constructor(declarations: readonly Declaration[]) {
    this.catalogue = createCatalogue(declarations);
    this.#listed = [...declarations];
    for (const [index, declaration] of this.catalogue.declarations.entries()) {
      this.#addresses.set(declaration, ADDRESS.firstDeclaration + index);
    }
  }

  /** Throws unless `declaration` is listed and of that kind, which is also the argument's name. */
  addressOf(kind: 'message' | 'rpc', declaration: Declaration): number {
    if (declaration?.kind !== kind) {
      const maker = kind === 'rpc' ? 'defineRpc' : 'defineMessage';
      throw new TypeError(`${kind} must come from ${maker}, got ${describe(declaration)}`);
    }
    const address = this.#addresses.get(declaration);
    if (address !== undefined) return address;
    throw new RangeError(`${kind} ${describe(declaration.name)} is not in this connection's declarations`);
  }

  messageAt(address: number): Message | undefined {
    const declaration = this.catalogue.declarations[address - ADDRESS.firstDeclaration];
    return declaration?.kind === 'message' ? (declaration as Message) : undefined;
  }

  rpcAt(address: number): Rpc | undefined {
    const declaration = this.catalogue.declarations[address - ADDRESS.firstDeclaration];
    return declaration?.kind === 'rpc' ? (declaration as Rpc) : undefined;
  }

  #isOf(declarations: readonly Declaration[]): boolean {
    return this.#listed.length === declarations.length && this.#listed.every((one, i) => one === declarations[i]);
  }
}
