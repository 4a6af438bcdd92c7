/** Has Chromium draw all but WebGL with its own software renderer, which costs far less than an emulated GPU. */
export const SPARING_ARGS = [
  '--disable-gpu-compositing',
  '--disable-gpu-rasterization',
  '--disable-accelerated-2d-canvas',
];

/**
 * Runs in the page, before its own scripts. Software WebGL is slow, so this lets it draw only while a test has set
 * `window.looking`, and even then with no shadows and no antialiasing. Shaders are still compiled, and data uploaded.
 */
export function spareWebGl() {
  const gl = WebGL2RenderingContext.prototype;
  for (const method of ['clear', 'drawArrays', 'drawArraysInstanced', 'drawElements', 'drawElementsInstanced']) {
    const call = gl[method];
    gl[method] = function (...values) {
      if (!(window as any).looking) return;
      const isShadow = method !== 'clear' && this.getParameter(gl.FRAMEBUFFER_BINDING);
      if (!isShadow) call.apply(this, values);
    };
  }
  const { getContext } = HTMLCanvasElement.prototype;
  HTMLCanvasElement.prototype.getContext = function (this: HTMLCanvasElement, kind, settings) {
    return getContext.call(this, kind, { ...settings, antialias: false });
  } as typeof getContext;
}
