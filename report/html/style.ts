export const pageStyle = `
* { box-sizing: border-box; }
[hidden], .optional:has(> :empty), :root:not(.scripted) .needs-script, .scripted .without-script { display: none !important; }
body { max-width: 1440px; margin: 0 auto; padding: 20px clamp(12px, 3vw, 32px) 48px; background: var(--page); color: var(--ink);
  font: 14px/1.45 system-ui, "Helvetica Neue", Arial, sans-serif; }
h1, h2, h3, p, figure, ul { margin: 0; }
h1 { font-size: 22px; letter-spacing: -.01em; }
h2 { margin-bottom: 10px; font-size: 18px; }
h3 { margin-bottom: 6px; font-size: 14px; }
h2, p, li, figcaption, caption, button { overflow-wrap: anywhere; }
section { margin-top: 32px; scroll-margin-top: 12px; }
a { color: var(--accent); }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 1px; }
code { font: 12.5px/1.5 ui-monospace, Menlo, Consolas, "Liberation Mono", monospace; }
button, input[type="search"] { min-height: 32px; padding: 4px 12px; border: 1px solid var(--line); border-radius: 7px;
  background: var(--paper); color: inherit; font: inherit; }
button { cursor: pointer; }
button:hover { border-color: var(--accent); }
table { border-collapse: collapse; }
th, caption { text-align: left; font-weight: 600; }
small { display: block; font-size: 12px; }
.soft { color: var(--soft); font-weight: 400; }
.figure { text-align: right; font-variant-numeric: tabular-nums; }
.card { min-width: 0; padding: 12px; border: 1px solid var(--line); border-radius: 10px; background: var(--paper); }
.scroll { overflow: auto; background: linear-gradient(0deg, var(--paper) 14px, #0000) bottom / 100% 30px no-repeat local,
  linear-gradient(-90deg, var(--paper) 14px, #0000) right / 30px 100% no-repeat local,
  linear-gradient(0deg, #8886, #0000) bottom / 100% 12px no-repeat,
  linear-gradient(-90deg, #8886, #0000) right / 12px 100% no-repeat var(--paper); }
header, nav, .heading, .legend { display: flex; flex-wrap: wrap; align-items: center; gap: 6px 18px; }
nav, .heading input { margin-left: auto; }
nav a { text-decoration: none; }
.heading input { width: 260px; max-width: 100%; }
.heading :is(h2, h3) { margin: 0; }
.legend { margin: 8px 0 10px; color: var(--soft); font-size: 13px; }
.legend b { color: var(--ink); }
.summary, .notice, .claim { margin-top: 12px; padding: 9px 14px; border-left: 4px solid; border-radius: 6px; }
.summary { font-size: 15px; font-weight: 600; }
.summary.expected { background: var(--good-wash); color: var(--good); }
.summary.unexpected, .notice.error { background: var(--bad-wash); color: var(--bad); }
.summary.inconclusive, .notice { background: var(--warn-wash); color: var(--warn); }
.notice ul { max-height: 200px; padding-left: 18px; overflow: auto; }
.badge { padding: 1px 8px; border-radius: 10px; font-size: 12.5px; font-weight: 600; white-space: nowrap; }
.badge.holds { background: var(--good-wash); color: var(--good); }
.badge.passed { background: var(--accent-wash); color: var(--accent); }
.badge.violated { background: var(--bad-wash); color: var(--bad); }
.badge.inconclusive { background: var(--warn-wash); color: var(--warn); }
.blind-spots, .blind-spots p, .glossary, .note { margin-top: 6px; font-size: 13px; }
.glossary dl { display: grid; grid-template-columns: max-content 1fr; gap: 3px 16px; margin: 6px 0 0; }
.glossary dt { font-weight: 600; }
.glossary dd { margin: 0; color: var(--soft); }
.wrong { color: var(--bad); font-size: 11px; font-weight: 400; }
summary { color: var(--accent); cursor: pointer; }
.surprise { color: var(--bad); }
.list { max-height: 450px; padding: 0; }
.list table { width: 100%; }
.list :is(th, td) { padding: 6px 12px; vertical-align: baseline; }
.list thead th::first-letter { text-transform: uppercase; }
.list thead th { position: sticky; top: 0; background: var(--shade); color: var(--soft); font-size: 12px; }
.list tbody tr { border-top: 1px solid var(--line); }
.list tr:has([aria-current]) { background: var(--accent-wash); box-shadow: inset 3px 0 var(--accent); }
.list .name { min-width: 130px; overflow-wrap: anywhere; }
.verdict, .run, .reach { white-space: nowrap; }
.evidence { max-width: 420px; overflow-wrap: anywhere; }
.reach summary { color: var(--soft); font-size: 12px; }
.reach ul { padding-left: 18px; font-size: 12px; white-space: normal; }
figure + figure, p + figure { margin-top: 12px; }
@media (max-width: 720px) {
  nav { margin-left: 0; gap: 4px 14px; }
  .glossary dl { display: block; }
  .list thead { display: none; }
  .list tr { display: flex; flex-wrap: wrap; gap: 2px 10px; padding: 8px 12px; }
  .list :is(th, td) { padding: 0; }
  .list :is(td.name, th.name, .evidence) { width: 100%; }
  .list :is(td.name, .evidence) { color: var(--soft); font-size: 12px; }
}
@media print { .list, .picture, #stage, #sequence, .side { flex: none !important; height: auto !important; max-height: none !important; contain: none !important; } button, input, nav { display: none; } }`;
