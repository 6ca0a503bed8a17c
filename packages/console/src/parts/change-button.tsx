import type { ComponentChildren, VNode } from "preact";
import { Dialog, DialogButton } from "./dialog.tsx";

interface ChangeButtonProps {
  label: string;
  title: string;
  /** Reports the outcome. */
  done: string;
  danger?: boolean;
  /** What the change means, and any fields that it takes. */
  children: ComponentChildren;
  run(fields: Record<string, string>): Promise<unknown>;
}

/** A button that asks first. */
export function ChangeButton({ label, title, done, danger, children, run }: ChangeButtonProps): VNode {
  const submit = { label, danger, run: (fields: Record<string, string>) => run(fields).then(() => done) };
  return (
    <DialogButton
      label={label}
      dialog={
        <Dialog title={title} submit={submit}>
          {children}
        </Dialog>
      }
    />
  );
}

export function TextField({ label, name, value }: { label: string; name: string; value?: string | number }): VNode {
  return (
    <label class="field">
      {label}
      <input
        name={name}
        required
        defaultValue={String(value ?? "")}
        autocapitalize="off"
        autocomplete="off"
        spellcheck={false}
      />
    </label>
  );
}
