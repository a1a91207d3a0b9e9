import { markup } from './markup.js';

export const style = markup`
:root { color-scheme: light dark; --page: #f4f5f7; --card: #fff; --ink: #17202c; --muted: #5d6877; --line: #dde1e7; --ground: #f8f9fb;
  --chosen: #0b8a5b; --costlier: #2f6fdb; --rival: #8b52d1; --blocked: #d0452c; --away: #8b95a3; --warm: #c77a06; }
@media (prefers-color-scheme: dark) { :root { --page: #10141a; --card: #191f28; --ink: #e6eaf0; --muted: #9aa5b4; --line: #2c3542; --ground: #141920;
  --chosen: #35c48d; --costlier: #6ba1ff; --rival: #b78af2; --blocked: #f47c64; --away: #77828f; --warm: #eaa93c; } }
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 32px 20px; max-width: 1200px; background: var(--page); color: var(--ink); overflow-wrap: anywhere;
  font: 15px/1.5 system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif; print-color-adjust: exact; }
h1 { margin: 2px 0 14px; font-size: 26px; line-height: 1.25; letter-spacing: -.01em; }
h2 { margin: 0 0 12px; font-size: 13px; letter-spacing: .06em; text-transform: uppercase; color: var(--muted); }
main > h2 { margin-top: 28px; }
p { margin: 0 0 8px; }
a { color: inherit; text-decoration-color: var(--costlier); text-underline-offset: 3px; }
code, time, small { font: 12.5px ui-monospace, Menlo, Consolas, monospace; }
time, small, .muted, footer, dt { color: var(--muted); }
footer { margin-top: 24px; font-size: 13px; }
.card { margin-bottom: 14px; padding: 18px 20px; border: 1px solid var(--line); border-radius: 10px; background: var(--card); min-width: 0; }
.lead { font-size: 17px; }
.note { border-left: 4px solid var(--warm); }
.status { padding: 3px 11px; border-radius: 99px; background: var(--tone); color: var(--card); font-size: 14px; vertical-align: 4px; white-space: nowrap; }
.chosen, .riding, .drivers { --tone: var(--chosen); } .costlier, .driving, .rides { --tone: var(--costlier); }
.rival, .boarding, .cells { --tone: var(--rival); } .blocked { --tone: var(--blocked); } .standing { --tone: var(--ink); } .away, .booked { --tone: var(--away); } .searching, .proposed { --tone: var(--warm); }
dl { display: flex; flex-wrap: wrap; gap: 10px 36px; margin: 16px 0 0; padding-top: 14px; border-top: 1px solid var(--line); }
dt { font-size: 12.5px; } dd { margin: 0; font-weight: 600; }
.phases { display: flex; gap: 2px; height: 14px; margin: 16px 0 8px; border-radius: 7px; overflow: hidden; }
.phases i { min-width: 2px; background: var(--tone); }
.legend { display: flex; flex-wrap: wrap; gap: 2px 18px; margin: 8px 0 0; font-size: 13px; color: var(--muted); }
.legend b { color: var(--ink); }
.dot, .dash { display: inline-block; margin-right: 6px; background: var(--tone); }
.dot { width: 9px; height: 9px; border-radius: 50%; } .dash { width: 16px; height: 3px; vertical-align: 3px; }
.pair { display: grid; grid-template-columns: 7fr 5fr; gap: 0 14px; align-items: start; }
.story { margin: 0; padding: 0; list-style: none; }
.story li { display: grid; grid-template-columns: 94px 72px 1fr; gap: 8px; align-items: baseline; padding: 4px 0; font-size: 14px; }
.story .by { font-size: 12.5px; color: var(--muted); --tone: var(--blocked); }
.story .gap { padding: 0; color: var(--muted); font-size: 12.5px; }
.story .gap span { grid-column: 2 / 4; margin-left: 3px; padding: 3px 0 3px 12px; border-left: 2px dotted var(--away); }
.story .long span { padding-block: 10px; color: var(--ink); font-weight: 600; }
.story .milestone { font-weight: 600; }
.map { display: block; width: 100%; border: 1px solid var(--line); border-radius: 8px; background: var(--ground); }
.map polyline, .ring, .scale { fill: none; stroke-linejoin: round; stroke-linecap: round; }
.ring { stroke: var(--line); } .scale { stroke: var(--muted); }
.route { stroke: var(--away); stroke-width: 2; stroke-dasharray: 1 4; } .route.of-chosen { stroke: var(--chosen); stroke-width: 6; stroke-dasharray: none; opacity: .45; }
.approach { stroke: var(--costlier); stroke-width: 3; } .trip { stroke: var(--chosen); stroke-width: 3; } .raw { stroke: var(--away); opacity: .7; }
.cell { fill: var(--warm); fill-opacity: .08; stroke: var(--warm); stroke-dasharray: 5 4; }
.car, .pin { fill: var(--tone, var(--ink)); stroke: var(--card); stroke-width: 1.5; }
.hint { fill: var(--muted); font-size: 11px; }
.tag { fill: var(--ink); font-size: 12px; font-weight: 600; paint-order: stroke; stroke: var(--ground); stroke-width: 4; stroke-linejoin: round; }
.surge { display: block; width: 100%; } .surge rect { fill: var(--warm); } .surge .calm { fill: var(--away); }
.round { margin-bottom: 8px; padding: 12px 20px; }
summary { cursor: pointer; } summary time { margin: 0 12px 0 4px; } [open] > summary { margin-bottom: 6px; font-weight: 600; }
.round p { font-size: 13px; scroll-margin-top: 60px; }
.beside { display: grid; grid-template-columns: 340px 1fr; gap: 20px; align-items: start; margin: 12px 0 8px; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { padding: 3px 8px; border-bottom: 1px solid var(--line); text-align: left; font-weight: 400; }
thead th { color: var(--muted); font-size: 12px; } td small { font-size: 11px; }
tbody th, .why, .unseen { white-space: normal; } tbody th { min-width: 70px; } .why { min-width: 170px; }
.n { text-align: right; } .unseen { color: var(--muted); text-align: center; font-size: 12px; }
.is-chosen > * { background: color-mix(in srgb, var(--chosen) 13%, transparent); font-weight: 600; }
.cost { position: relative; min-width: 90px; } .cost b { position: relative; font-weight: inherit; }
.cost i { position: absolute; inset: 3px auto 3px 0; border-radius: 3px; background: var(--tone); opacity: .22; }
@media (max-width: 860px) { .pair, .beside { grid-template-columns: minmax(0, 1fr); } .story li { grid-template-columns: 94px 1fr; gap: 0 8px; }
  .story .text { grid-column: 1 / 3; } .story .gap span { grid-column: 1 / 3; } h1 { font-size: 20px; } }
@media (max-width: 640px) { body { padding: 16px 10px; } .card, .round { padding: 12px; } thead { display: none; }
  tbody tr { display: flex; flex-wrap: wrap; gap: 0 10px; padding: 6px; border-bottom: 1px solid var(--line); }
  tbody tr > :is(th, td) { min-width: 0; padding: 0; border: 0; } tbody th { flex: 1 0 100%; font-weight: 600; } .why { flex: 1 0 100%; } .cost i { display: none; }
  [data-name]::before { content: attr(data-name) ' '; color: var(--muted); font-size: 11px; }
  tr.is-chosen { background: color-mix(in srgb, var(--chosen) 13%, transparent); } .is-chosen > * { background: none; } }
@media print { body { background: none; } .round { break-inside: avoid; } }
`;
