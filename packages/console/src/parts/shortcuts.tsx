import { useEffect } from "preact/hooks";
import { navigate, place } from "../router.tsx";
import { Dialog, openDialog } from "./dialog.tsx";
import type { Destination } from "./shell.tsx";

export function showShortcuts(menu: Destination[]): void {
  const keys = [
    ["/", "Search messages"],
    ["j k", "Next and previous row"],
    ["x", "Select the row"],
    ...menu.map(({ key, label }) => [`g ${key}`, `Go to ${label}`]),
  ];
  openDialog(
    <Dialog title="Keyboard shortcuts">
      <dl class="fields">
        {keys.map(([pressed, meaning]) => (
          <div key={pressed}>
            <dt>
              <kbd>{pressed}</kbd>
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
    </Dialog>,
  );
}

/** No key sends or discards: those always take a dialog. */
export function useShortcuts(menu: Destination[]): void {
  useEffect(() => {
    let previous = "";
    const onKey = (event: KeyboardEvent): void => {
      const target = event.target as HTMLElement;
      if (event.metaKey || event.ctrlKey || event.altKey) return;
      if (target.closest("dialog, select, textarea, input:not([type=checkbox])")) return;
      const row = target.closest("[data-row]");
      const destination = previous === "g" && menu.find(({ key }) => key === event.key);
      previous = destination ? "" : event.key;

      if (destination) navigate(destination.to);
      else if (event.key === "?") showShortcuts(menu);
      else if (event.key === "x") row?.querySelector("input")?.click();
      else if (event.key === "j" || event.key === "k") focusRow(row, event.key === "j" ? 1 : -1);
      else if (event.key === "/") {
        event.preventDefault();
        if (place.value.path !== "/messages") navigate("/messages");
        requestAnimationFrame(() => document.querySelector<HTMLElement>("input[type=search]")?.focus());
      }
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}

function focusRow(from: Element | null, step: number): void {
  const rows = Array.from(document.querySelectorAll("[data-row]"));
  rows[from ? rows.indexOf(from) + step : 0]?.querySelector<HTMLElement>("a, button")?.focus();
}
