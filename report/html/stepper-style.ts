export const stepperStyle = `
#explorer { outline: none; }
.means, .cure { margin: 8px 0; }
.claim { margin: 0; border-color: var(--stroke); background: var(--shade); font-size: 15px; }
[data-role="violation"] .claim, [data-role="error"] .claim { border-color: var(--bad); background: var(--bad-wash); }
[data-role="witness"] .claim { border-color: var(--good); background: var(--good-wash); }
#controls { position: sticky; top: 0; z-index: 2; display: flex; flex-wrap: wrap; align-items: center; gap: 6px 16px;
  margin-bottom: 1px; padding: 8px 0; background: var(--page); }
#controls p { flex: 1 1 280px; align-content: center; height: 2.9em; overflow: auto; }
#position { margin-right: 6px; font-variant-numeric: tabular-nums; }
.buttons, .tabs { display: flex; flex-wrap: wrap; gap: 6px; }
#next { border-color: var(--accent); background: var(--accent); color: var(--paper); font-weight: 600; }
.buttons [aria-disabled="true"] { opacity: .45; cursor: default; }
#stage { display: flex; flex-direction: column; gap: 6px; }
#sequence, .side { display: flex; flex-direction: column; gap: 4px; min-height: 0; }
.side { contain: size; }
#source, #fields { flex: 1; }
#machines { display: flex; flex-wrap: wrap; gap: 12px; }
.picture svg { display: block; width: 100%; min-width: calc(var(--width) * .75); max-width: var(--width); height: auto; margin: auto; }
#sequence .picture svg { min-width: calc(var(--width) * .8); }
#sequence [data-step] { cursor: pointer; }
#sequence .step:hover .band { stroke: var(--stroke); }
#sequence .step.current .band { stroke: var(--accent); stroke-width: 2; }
#sequence .current .number { fill: var(--accent); font-weight: 700; }
#sequence .current:not(.violation) .band { fill: var(--accent); fill-opacity: .1; }
#sequence .current:not(.violation) .bar { fill: var(--accent); stroke: var(--accent); }
#fields table { width: 100%; margin-bottom: 8px; table-layout: fixed; font-size: 13px; }
#fields caption { position: sticky; top: 0; background: var(--paper); border-bottom: 1px solid var(--line); color: var(--soft); font-size: 12px; }
#fields :is(th, td) { padding: 2px 6px; vertical-align: baseline; overflow-wrap: anywhere; }
#fields th { width: 52%; font-weight: 400; }
.changed { background: var(--accent-wash); box-shadow: inset 3px 0 var(--accent); }
.changed del { color: var(--soft); text-decoration: none; }
.changed ins { font-weight: 700; text-decoration: none; }
.only-changes :is(tr:not(.changed), table:not(:has(.changed))) { display: none; }
#all-fields { min-height: 0; margin-left: auto; padding: 0 8px; font-size: 12px; line-height: 18px; }
#source figcaption { position: sticky; top: 0; padding-bottom: 4px; background: var(--paper); color: var(--soft); font-size: 13px; }
#source figcaption b { color: var(--ink); }
.line { display: flex; gap: 10px; padding-left: 4px; }
.line > span { flex: none; min-width: 3ch; font-size: 12px; line-height: 19px; text-align: right; user-select: none; }
.line code { min-width: 0; white-space: pre-wrap; overflow-wrap: anywhere; }
.line mark { display: block; background: none; color: inherit; font-weight: 700; }
.line:has(mark) { background: var(--accent-wash); box-shadow: inset 3px 0 var(--accent); }
.waits .line:has(mark) { background: var(--warn-wash); box-shadow: inset 3px 0 var(--warn); }
.waiting { flex: none; max-height: 40%; padding-top: 4px; border-top: 1px solid var(--line); font-size: 13px; }
.waiting h3 { margin: 0; font-size: 13px; }
.waiting ul { padding-left: 18px; }
#machines:not(:empty) { margin-top: 12px; }
.machine { flex: 1 1 max(240px, var(--width) * .75 + 26px); }
.machine .picture { max-height: 85vh; }
.machine .picture svg { max-height: max(38vh, var(--height) * .75); }
.tabs button { min-height: 26px; padding: 1px 10px; font-size: 13px; }
.tabs [aria-pressed="true"] { border-color: var(--accent); background: var(--accent-wash); font-weight: 600; }
.tabs .moved::after { content: " · moved"; color: var(--accent); font-weight: 400; }
.active-states { min-height: 1.5em; margin-top: 6px; color: var(--soft); font-size: 12px; }
.chart g:not(.root):has(.active) > rect { stroke: var(--accent); stroke-opacity: 1; stroke-width: 1.5; }
.chart .active:not(.compound, .parallel) > rect { fill: var(--accent-wash); stroke: var(--accent); stroke-width: 3; }
.chart .entered:not(.compound, .parallel) > rect { fill: var(--accent); }
.chart .entered:not(.compound, .parallel) > text { fill: var(--paper); }
.command { display: flex; align-items: center; gap: 12px; margin-top: 8px; padding: 6px 6px 6px 14px;
  border: 1px solid var(--line); border-radius: 10px; background: var(--paper); }
.command code { flex: 1; min-width: 0; white-space: pre-wrap; overflow-wrap: anywhere; }
.command button { flex: none; max-width: 40%; }
@media (min-width: 901px) {
  #stage { --tall: max(100dvh - 66px, 300px); display: grid; grid: 3fr / minmax(0, 1fr); gap: 12px; }
  #stage:has(.side:not([hidden])) { grid-template-columns: minmax(0, 1fr) max(340px, 30%); min-height: min(420px, var(--tall)); }
  #stage:has(#program:not([hidden])) { grid-template-columns: minmax(0, 1fr) max(340px, 38%); min-height: min(640px, var(--tall)); }
  #stage:not(:has(> [hidden])) { grid-template-rows: 3fr 2fr; }
  #sequence { grid-row: 1 / -1; max-height: var(--tall); }
}
@media (max-width: 900px) {
  #controls p { flex-basis: 100%; align-content: start; height: 61px; font-size: 13px; line-height: 15px; }
  #stage:has(.side:not([hidden])) { height: max(100dvh - 124px, 300px); }
  #stage .card { padding: 6px; }
  #sequence { max-height: 50dvh; }
  #stage:has(#program:not([hidden])) #sequence { max-height: 27dvh; }
  #stage #program { flex: 3 1 0; }
  #stage #ledger { flex: 2 1 0; }
  .command > span { display: none; }
}`;
