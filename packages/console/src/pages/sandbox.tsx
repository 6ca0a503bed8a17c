import type { Captured, CapturedMail } from "@outbox/core/console";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { revealed, sentence } from "../format.ts";
import { useLive } from "../live.ts";
import { Bodies } from "../parts/content.tsx";
import { Empty, Fields, Loaded, Page } from "../parts/page.tsx";
import { Prose, Time } from "../parts/text.tsx";
import { Link, root } from "../router.tsx";
import type { PageProps } from "./index.ts";

const hints: Record<keyof Captured, string> = {
  mails: "Send one: `outbox --sandbox send --to you@example.com --text Hello`",
  texts: "Send one: `outbox --sandbox send --to +12025550123 --text Hello`",
  alarms: "Cause one: `outbox --sandbox send --to refuse@example.com --text Hello`",
};
const boxes = Object.keys(hints) as (keyof Captured)[];

export function Sandbox({ query }: PageProps): VNode {
  const box = boxes.find((name) => name === query.show) ?? "mails";
  return (
    <Page
      title="Sandbox"
      lead="The latest that the stand-ins received since they started. None of it left this machine."
    >
      <Loaded live={useLive<Captured>("/v1/sandbox")}>
        {(captured) => (
          <>
            <nav class="chips" aria-label="What was received">
              {boxes.map((name) => (
                <Link key={name} to={`/sandbox?show=${name}`} aria-current={name === box ? "true" : undefined}>
                  {sentence(name)} <span class="count">{captured[name].length}</span>
                </Link>
              ))}
            </nav>
            {captured[box].length === 0 && (
              <Empty icon="box" title={`No ${box} yet`}>
                {hints[box]}
              </Empty>
            )}
            {box === "mails" && captured.mails.map((mail) => <Mail key={mail.id} mail={mail} />)}
            {box === "texts" &&
              captured.texts.map(({ id, at, to, text }) => (
                <Note key={id} title={to} at={at}>
                  {revealed(text)}
                </Note>
              ))}
            {box === "alarms" &&
              captured.alarms.map(({ id, at, title, text }) => (
                <Note key={id} title={title} at={at}>
                  <Markdown text={text} />
                </Note>
              ))}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Note({ title, at, children }: { title: string; at: string; children: VNode | string }): VNode {
  return (
    <article class="card">
      <div class="card-head">
        <h2>
          <Prose text={title} />
        </h2>
        <span class="muted">
          <Time at={at} />
        </span>
      </div>
      <pre class="note">{children}</pre>
    </article>
  );
}

/** As much of Discord's as alarms use: a bold label at the start of a line, and code. */
function Markdown({ text }: { text: string }): VNode {
  const parts = text.split(/^\*\*(.+?)\*\*/m);
  return (
    <>{parts.map((part, index) => (index % 2 === 1 ? <b key={index}>{part}</b> : <Prose key={index} text={part} />))}</>
  );
}

function Mail({ mail: { id, at, to, subject, text, html, files, headers } }: { mail: CapturedMail }): VNode {
  const [open, setOpen] = useState(false);
  return (
    <details class="card" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary class="mail">
        <b>{revealed(subject ?? "No subject")}</b> to {to.join(", ")} · <Time at={at} />
      </summary>
      {open && (
        <div class="content">
          {files.length > 0 && <Fields fields={{ Attached: revealed(files.join(", ")) }} />}
          <Bodies text={text} html={html} htmlUrl={`${root}/v1/sandbox/mails/${id}/html`} />
          <p class="caption">Headers</p>
          <pre class="source">{revealed(headers)}</pre>
        </div>
      )}
    </details>
  );
}
