/** A new element. Strings among its children are always text, never markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** Sets an element's text. The same text is left alone, which spares a layout and keeps a selection. */
export function write(target: Element, text: string): void {
  if (target.textContent !== text) target.textContent = text;
}
