import { query } from '../common/dom.js';

/** Calls `onFiles` with whatever is dropped on the page or picked with its button. */
export function watchFiles(onFiles: (files: File[]) => void): void {
  const hint = query('#drop-hint');
  const picker = query<HTMLInputElement>('#file');
  const carriesFiles = (event: DragEvent): boolean => event.dataTransfer?.types.includes('Files') ?? false;
  const deliver = (files: FileList | null): void => {
    if (files?.length) onFiles([...files]);
  };

  picker.addEventListener('change', () => {
    deliver(picker.files);
    // So that picking the same file again, after saving it anew, is a change.
    picker.value = '';
  });
  addEventListener('dragover', (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    hint.hidden = false;
  });
  addEventListener('dragleave', (event) => (hint.hidden ||= event.relatedTarget === null));
  addEventListener('drop', (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    hint.hidden = true;
    deliver(event.dataTransfer!.files);
  });
}
