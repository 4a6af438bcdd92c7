// The Room page. session.ts, skater.ts and game-server.ts are the parts that a game would write.
import { createMonitor, type Monitor } from 'posewire/monitor';
import type { Host } from 'posewire/relay';
import { type ConnectedRoom, connectLocalRoom, connectRoom } from 'posewire/transport';
import { query } from '../common/dom.js';
import { loadMannequin, type Mannequin } from '../common/mannequin.js';
import { clearProblem, report } from '../common/problem.js';
import { Chat } from './chat.js';
import { createLocalHost } from './local-host.js';
import { AddBots, DECLARATIONS, MAX_BOTS } from './rules.js';
import { loadVisit, saveVisitOnLeaving, type Visit } from './saved-visit.js';
import { Session } from './session.js';
import { explainTransport, type Settings, watchSettings } from './settings.js';
import { tailorPicture } from './shirt.js';
import { Status } from './status.js';
import { World } from './world.js';

/** After a longer gap between frames, as in a hidden tab, the character just loses the time. */
const LONGEST_FRAME_MS = 250;
const BOTS_AT_ONCE = 10;
const COLOURS = ['#3ddc97', '#ff7a85', '#6ea8ff', '#ffb454', '#c792ff', '#4fd8e8', '#f5e663', '#ff8fd0'];

class RoomPage {
  readonly #colour: string;
  readonly #localHost: Host;
  readonly #world: World;
  readonly #chat: Chat;
  #settings: Settings;
  #session!: Session;
  #status!: Status;
  #monitor: Monitor | undefined;
  #picture: Uint8Array<ArrayBuffer> | undefined;
  /** Counts the files picked, and says which of them `#picture` is. */
  #picks = 0;
  #wornPick = 0;
  #frameMs = 0;

  constructor(mannequin: Mannequin, localHost: Host, last: Partial<Visit>) {
    this.#localHost = localHost;
    this.#colour = last.colour ?? COLOURS[Math.floor(Math.random() * COLOURS.length)]!;
    this.#settings = watchSettings((settings) => this.#change(settings), last.settings);
    this.#world = new World(mannequin, this.#colour, last.place);
    this.#chat = new Chat(this.#world.stage.renderer.domElement, last.chat);
    this.#picture = last.picture;
    if (last.picture) this.#world.shirt.print(last.picture).catch(report);
    this.#join();
    saveVisitOnLeaving(() => ({
      settings: this.#settings,
      colour: this.#colour,
      picture: this.#picture,
      place: this.#world.place,
      chat: this.#chat.history,
    }));

    query('#add-bots').addEventListener('click', () => this.#addBots(BOTS_AT_ONCE));
    query('#remove-bots').addEventListener('click', () => this.#addBots(-MAX_BOTS));
    query('#rejoin').addEventListener('click', () => this.#rejoin());
    const picker = query<HTMLInputElement>('#shirt');
    picker.addEventListener('change', () => {
      const file = picker.files?.[0];
      // So that the same file can be picked again.
      picker.value = '';
      if (file) this.#wear(file).catch(report);
    });
    requestAnimationFrame((timeMs) => this.#frame(timeMs));
  }

  #connect(): ConnectedRoom {
    const { name, transport, conditions } = this.#settings;
    const options = {
      ...DECLARATIONS,
      name,
      conditions,
      room: new URLSearchParams(location.search).get('room') || 'lobby',
    };
    if (transport === 'local') return connectLocalRoom(this.#localHost, options);
    return connectRoom('/posewire', { ...options, transport, onFallback: explainTransport });
  }

  #join(): void {
    const room = this.#connect();
    this.#session = new Session(room, this.#world, this.#chat, this.#colour);
    this.#chat.enter(room);
    this.#status = new Status(room, this.#session.skater);
    const collapsed = this.#monitor?.collapsed ?? matchMedia('(width < 600px)').matches;
    this.#monitor?.dispose();
    this.#monitor = createMonitor(this.#session.sync, { parent: query('#monitor'), collapsed });
    this.#showName(this.#settings.name);
    explainTransport();
    if (this.#picture) this.#session.shareShirt(this.#picture).catch(report);
  }

  #rejoin(): void {
    this.#session.close();
    this.#join();
  }

  #change(settings: Settings): void {
    const { name, transport } = this.#settings;
    this.#settings = settings;
    if (settings.transport !== transport) return this.#rejoin();
    this.#session.room.simulate(settings.conditions);
    if (settings.name !== name) this.#rename(settings.name).catch(report);
  }

  async #rename(name: string): Promise<void> {
    const { room } = this.#session;
    if (await room.rename(name)) this.#showName(name);
    else if (room.state === 'open') this.#chat.note('The relay did not take your new name.');
  }

  #showName(name: string): void {
    this.#chat.name = name;
    this.#world.tags.set(this.#world.character.object, name);
  }

  #addBots(count: number): void {
    const { room } = this.#session;
    // While the room is connecting, the message waits.
    if (room.state !== 'closed') room.send(AddBots, { count });
  }

  async #wear(file: File): Promise<void> {
    clearProblem();
    const pick = ++this.#picks;
    const picture = await tailorPicture(file, this.#colour);
    // A large photo takes longer than a small picture that was picked after it.
    if (pick < this.#wornPick) return;
    this.#wornPick = pick;
    this.#picture = picture;
    await Promise.all([this.#world.shirt.print(picture), this.#session.shareShirt(picture)]);
  }

  #frame(timeMs: number): void {
    const seconds = Math.min(timeMs - this.#frameMs, LONGEST_FRAME_MS) / 1000;
    this.#frameMs = timeMs;
    requestAnimationFrame((next) => this.#frame(next));
    this.#world.advance(seconds, this.#session.others);
    this.#session.update(seconds);
    this.#world.draw();
    this.#status.show();
  }
}

Promise.all([loadMannequin(), createLocalHost()])
  .then(([mannequin, localHost]) => new RoomPage(mannequin, localHost, loadVisit()))
  .catch(report);
