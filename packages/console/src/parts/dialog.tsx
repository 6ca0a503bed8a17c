import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Store, useStore } from "../store.ts";
import { Failure } from "./page.tsx";

const dialog = new Store<VNode | undefined>(undefined);
const toast = new Store<{ text: string } | undefined>(undefined);

export function openDialog(content: VNode): void {
  dialog.set(content);
}

export function DialogButton({ label, primary, dialog }: { label: string; primary?: boolean; dialog: VNode }): VNode {
  return (
    <button type="button" class={primary ? "primary" : undefined} onClick={() => openDialog(dialog)}>
      {label}
    </button>
  );
}

/** They live above the pages, so that a list which changes under a dialog does not close it. */
export function Overlays(): VNode {
  const content = useStore(dialog);
  const shown = useStore(toast);
  useEffect(() => {
    const timer = shown && setTimeout(() => toast.set(undefined), 8000);
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <>
      {content}
      <div class="toasts" role="status">
        {shown && <p class="toast">{shown.text}</p>}
      </div>
    </>
  );
}

interface DialogProps {
  title: string;
  children: ComponentChildren;
  /** The main button. Without it there is only Close. */
  submit?: {
    label: string;
    danger?: boolean;
    /** Gets the form's filled fields, and gives the words that report the outcome. */
    run(fields: Record<string, string>): Promise<string>;
  };
}

export function Dialog({ title, children, submit }: DialogProps): VNode {
  const element = useRef<HTMLDialogElement>(null);
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<unknown>();
  useLayoutEffect(() => element.current?.showModal(), []);

  const onSubmit = async (event: SubmitEvent): Promise<void> => {
    event.preventDefault();
    if (!submit || busy) return;
    setBusy(true);
    try {
      toast.set({ text: await submit.run(filledFields(event.target as HTMLFormElement)) });
      element.current?.close();
    } catch (error) {
      setFailure(error);
      setBusy(false);
    }
  };
  return (
    <dialog ref={element} aria-labelledby="dialog-title" onClose={() => dialog.set(undefined)}>
      <form onSubmit={onSubmit}>
        {/* It takes the focus, so that a phone does not cover the dialog with its keyboard. */}
        <h2 id="dialog-title" tabIndex={-1}>
          {title}
        </h2>
        {children}
        <Failure error={failure} />
        <div class="buttons">
          <button type="button" onClick={() => element.current?.close()}>
            {submit ? "Go back" : "Close"}
          </button>
          {submit && (
            <button type="submit" class={submit.danger ? "danger" : "primary"} aria-disabled={busy}>
              {busy ? "Working…" : submit.label}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}

export function filledFields(form: HTMLFormElement): Record<string, string> {
  const fields = Array.from(new FormData(form), ([name, value]) => [name, String(value).trim()]);
  return Object.fromEntries(fields.filter(([, value]) => value));
}

export function NoteField({ label = "Note for the history" }: { label?: string }): VNode {
  return (
    <label class="field">
      <span>
        {label} <span class="muted">(optional)</span>
      </span>
      <input name="note" maxLength={500} autocomplete="off" />
    </label>
  );
}
