/** The monitor's style sheet. An important rule for `:host` beats any of the page's, so nothing is inherited. */
export const STYLE = `
:host { all: initial !important; display: block !important; direction: ltr !important; }
:host([data-corner]) { position: fixed !important; z-index: 2147483647 !important; }
:host([data-corner^=top]) { top: 8px !important; }
:host([data-corner^=bottom]) { bottom: 8px !important; }
:host([data-corner$=left]) { left: 8px !important; }
:host([data-corner$=right]) { right: 8px !important; }
:host([hidden]), [hidden], p:empty { display: none !important; }
:host([data-corner]) details { width: 300px; max-width: calc(100vw - 16px); }
:host([data-corner]) .body { max-height: calc(100vh - 60px); }

* { box-sizing: border-box; margin: 0; }
details {
  border: 1px solid #283140; border-radius: 12px; background: #131821; color: #e9edf4; color-scheme: dark;
  font: 12px/1.45 Inter, system-ui, sans-serif; font-variant-numeric: tabular-nums;
}
:focus-visible { outline: 2px solid #6ea8ff; outline-offset: -2px; }
summary { display: flex; align-items: center; gap: 8px; padding: 10px 14px; border-radius: 12px; cursor: pointer; }
summary::-webkit-details-marker { display: none; }
summary::after {
  content: ''; flex: none; width: 6px; height: 6px; margin-left: auto;
  border: solid #97a3b6; border-width: 0 2px 2px 0; transform: rotate(45deg);
}
[open] summary::after { transform: rotate(225deg); }
b { font-size: 14px; font-weight: 620; }
.brief { overflow: hidden; white-space: pre; }
[open] .brief, details:not([open]) b { position: absolute; width: 1px; overflow: hidden; clip-path: inset(50%); }
.body { max-height: 640px; padding: 0 14px 12px; overflow-y: auto; scrollbar-width: thin; }

dl { display: grid; grid-template-columns: repeat(4, minmax(0, 1fr)); gap: 10px 8px; }
dt, thead { color: #97a3b6; font-size: 11px; white-space: nowrap; }
.value { font-size: 14px; font-weight: 620; white-space: nowrap; }
.plot { height: 22px; border-bottom: 1px solid #283140; color: #6ea8ff; }
.large { grid-column: span 2; }
.large .value { font-size: 20px; line-height: 1.25; letter-spacing: -0.02em; }
.large .plot { height: 34px; }
.down dd { color: #3ddc97; }
.up dd { color: #ffb454; }
.loss .plot { color: #ff7a85; }
svg { display: block; width: 100%; height: 100%; overflow: visible; }
polygon { fill: currentColor; opacity: 0.16; }
polyline { fill: none; stroke: currentColor; stroke-width: 1.5; stroke-linejoin: round; vector-effect: non-scaling-stroke; }

table { width: 100%; margin-top: 10px; border-spacing: 0 2px; table-layout: fixed; color: inherit; font: inherit; }
th, td { padding: 0; overflow: hidden; font-weight: inherit; text-align: right; white-space: nowrap; }
thead th + th { width: 72px; }
.avatars thead th:nth-child(2) { width: 52px; }
.avatars thead th:nth-child(4) { width: 42px; }
th:first-child { padding-left: 4px; text-align: left; text-overflow: ellipsis; }
tbody th { border-radius: 3px; background: linear-gradient(#2c3a52, #2c3a52) no-repeat; }
.channels tbody tr:last-child { color: #97a3b6; }
button {
  width: 100%; margin-top: 6px; padding: 4px; border: 1px solid #283140; border-radius: 6px;
  background: #1d2430; color: inherit; font: inherit; cursor: pointer;
}
.flow { margin-top: 8px; color: #f2c063; }
.refused { margin-top: 8px; color: #97a3b6; }
`;
