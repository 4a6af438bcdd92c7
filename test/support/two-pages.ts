import { Group, type Object3D } from 'three';

/** A page of one version that publishes `source`, and a page of another that shows it as `shown`. */
export function connectPages(from, source: Object3D, to, shown: Object3D, options = {}) {
  let nowMs = 1000;
  const inboxes: Uint8Array[][] = [[], []];
  const errors: (Error & { code: string })[] = [];
  const pages = [from, to].map((version, at) =>
    version.createPoseSync({ clock: () => nowMs, send: (bytes) => inboxes[1 - at]!.push(bytes), spawn: () => shown }),
  );
  for (const page of pages) page.on('error', (error) => errors.push(error));
  new Group().add(source, shown);
  const me = pages[0].publish(source, options);
  return {
    me,
    errors,
    /** Runs frames at 30 Hz, by default enough for a held pose to be shown. Returns the bytes that the sender sent. */
    run(frames = 30, pose?: (seconds: number) => unknown) {
      let sent = 0;
      for (; frames > 0; frames--) {
        nowMs += 1000 / 30;
        pose?.(nowMs / 1000);
        pages.forEach((page, at) => {
          for (const bytes of inboxes[at]!.splice(0)) {
            if (at === 1) sent += bytes.length;
            page.receive(bytes);
          }
          page.update();
        });
      }
      return sent;
    },
  };
}
