import { coalesced } from "@outbox/core";
import type { Session } from "@outbox/core/console";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { ask, get, session } from "./api.ts";
import { SignIn } from "./pages/sign-in.tsx";
import { Shell } from "./parts/shell.tsx";
import { navigate, place } from "./router.tsx";
import { useStore } from "./store.ts";

/** A sign-in link opens in a tab of its own, so the page that was wanted waits here for it. */
const wantedKey = "outbox.wanted";

/** Signs in with the link's code if there is one, and otherwise asks whether the browser already is. */
async function resume(): Promise<void> {
  const code = place.value.path === "/sign-in" ? location.hash.slice(1) : "";
  const existing = (): Promise<Session> => get<Session>("/v1/session");
  if (!code)
    return session.set(await existing().catch((error) => (session.value === null ? null : Promise.reject(error))));
  navigate("/sign-in", { replace: true });
  session.set(
    await ask<Session>("/v1/session", { token: code }).catch((error) => existing().catch(() => Promise.reject(error))),
  );
}

export function App(): VNode | null {
  const current = useStore(session);
  const { path } = useStore(place);
  const [failure, setFailure] = useState<unknown>();
  useEffect(() => {
    // One at a time, or a slow "signed out" could overwrite the link's success.
    const attempt = coalesced(() => resume().catch(setFailure));
    const onReturn = (): void => void (session.value || attempt());
    attempt();
    // The operator may have signed in from another tab, or pasted a new link into this one.
    addEventListener("focus", onReturn);
    addEventListener("hashchange", onReturn);
  }, []);
  useEffect(() => {
    if (current) setFailure(undefined);
    if (current === null && path !== "/sign-in") localStorage.setItem(wantedKey, path + location.search);
    if (!current) return;
    if (path === "/sign-in") navigate(localStorage.getItem(wantedKey) ?? "/", { replace: true });
    localStorage.removeItem(wantedKey);
  }, [current, path]);

  if (current) return path === "/sign-in" ? null : <Shell session={current} />;
  return current === null || failure ? <SignIn failure={failure} /> : null;
}
