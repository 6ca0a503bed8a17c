import type { Session } from "@outbox/core/console";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { ask, session } from "../api.ts";
import { filledFields } from "../parts/dialog.tsx";
import { Failure } from "../parts/page.tsx";
import { root } from "../router.tsx";

/** It stands in for whichever page was asked for, at that page's address. */
export function SignIn({ failure }: { failure: unknown }): VNode {
  const [refusal, setRefusal] = useState<unknown>();
  const onSubmit = (event: SubmitEvent): void => {
    event.preventDefault();
    const typed = filledFields(event.target as HTMLFormElement).token ?? "";
    // People paste the whole link, or the whole line that printed the token.
    const token = /outbox_(?:sandbox_)?(?:operator|agent)_\w+|(?<=#)\w+/.exec(typed)?.[0] ?? typed;
    ask<Session>("/v1/session", { token }).then((opened) => session.set(opened), setRefusal);
  };
  return (
    <main class="sign-in">
      <form class="card" onSubmit={onSubmit}>
        <img src={`${root}/assets/icon.svg`} alt="" width="40" height="40" />
        <h1>Sign in to Agent Outbox</h1>
        <label class="field">
          Operator token or sign-in link
          <input name="token" type="password" required autocomplete="current-password" />
        </label>
        <Failure error={refusal ?? failure} />
        <button type="submit" class="primary">
          Sign in
        </button>
        <p class="muted">
          No token at hand? Run <code>outbox operator login</code> on the server for a one-time link.
        </p>
      </form>
    </main>
  );
}
