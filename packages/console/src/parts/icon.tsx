import type { VNode } from "preact";

const ring = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";

const outlines = {
  pulse: "M3 12h4l3-7 4 14 3-7h4",
  tray: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  stamp: "M5 4h14v16H5zM9 12l2.2 2.2L15.5 10",
  mail: "M3 6h18v12H3zM3 7l9 6.5L21 7",
  text: "M4 5h16v11h-9l-4 4v-4H4z",
  clock: `${ring}M12 7v5l3 2`,
  bell: "M6 16v-5a6 6 0 0 1 12 0v5l2 2H4zM10 21h4",
  agent: "M5 8h14v11H5zM12 8V4M9 13v1M15 13v1M2 12v3M22 12v3",
  gate: "M4 5h16l-6 8v6l-4-2v-4z",
  ban: `${ring}M5.7 5.7l12.6 12.6`,
  box: "M4 8l8-4 8 4v8l-8 4-8-4zM4 8l8 4 8-4M12 12v8",
  play: `${ring}M10 8.5l5.5 3.5-5.5 3.5z`,
  lock: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
  book: "M6 4h13v16H6zM4 8h4M4 16h4M11 9h5M11 13h5",
  more: "M4 7h16M4 12h16M4 17h16",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5L20 20",
  pause: "M9 6v12M15 6v12",
  ok: `${ring}M8.5 12.3l2.4 2.4 4.6-5`,
  failing: "M12 4l9.5 16h-19zM12 10.5v4M12 17.3v.2",
  unknown: `${ring}M9.5 9.7a2.5 2.5 0 1 1 3.7 2.2c-.8.5-1.2 1-1.2 1.8M12 16.8v.2`,
};
export type IconName = keyof typeof outlines;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={outlines[name]} />
    </svg>
  );
}
