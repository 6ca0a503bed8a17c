import type { Check, PauseScope } from "@outbox/core";
import type { VNode } from "preact";
import { change } from "../api.ts";
import { useOverall } from "../overall.ts";
import { ChangeButton } from "./change-button.tsx";
import { NoteField } from "./dialog.tsx";
import { Icon } from "./icon.tsx";
import { Prose } from "./text.tsx";

function checkId({ account, agent }: PauseScope): string {
  return `pause:${account ? `account/${account}` : agent ? `agent/${agent}` : "all"}`;
}

export function pausedScope({ id }: Check): PauseScope | undefined {
  const [found, kind, name] = /^pause:(?:all|(account|agent)\/(.+))$/.exec(id) ?? [];
  return found ? (kind ? { [kind]: name } : {}) : undefined;
}

/** The check that says so, if exactly this is paused. */
export function usePause(scope: PauseScope): Check | undefined {
  return useOverall().status.data?.checks.find(({ id }) => id === checkId(scope));
}

/** Pauses or resumes everything, one account or one agent. */
export function StopSwitch({ scope }: { scope: PauseScope }): VNode {
  const one = scope.account ? `account ${scope.account}` : scope.agent && `agent ${scope.agent}`;
  const what = one ?? "all sending";
  return usePause(scope) ? (
    <ChangeButton
      label="Resume"
      title={`Resume ${what}?`}
      done={`Resumed ${what}.`}
      run={() => change("POST", "/v1/resume", scope)}
    >
      <p>All that queued during the pause goes out, unless it has expired or another pause holds it.</p>
    </ChangeButton>
  ) : (
    <ChangeButton
      label={one ? "Pause" : "Stop all sending"}
      title={`Pause ${what}?`}
      done={`Paused ${what}.`}
      danger
      run={({ note }) => change("POST", "/v1/pause", { ...scope, note })}
    >
      <p>
        Nothing more is handed to a provider until someone resumes.
        {scope.account && " An account's name covers its mail and its texts."}
        Drafts keep queueing, and may expire.
      </p>
      <NoteField label="Why" />
    </ChangeButton>
  );
}

/** On every page, because a retry or an approval seems to do nothing during a pause. */
export function PauseBanner(): VNode | null {
  const pause = usePause({});
  return pause ? (
    <div class="notice warn banner">
      <Icon name="pause" />
      <p>
        <b>All sending is paused.</b> <Prose text={pause.found ?? ""} />
      </p>
      <StopSwitch scope={{}} />
    </div>
  ) : null;
}
