import type { MessageDetail } from "@outbox/core";
import type { VNode } from "preact";
import { fileSize, mailboxes, revealed } from "../format.ts";
import { root } from "../router.tsx";
import { Fields } from "./page.tsx";

/** All that a recipient would get. A mail's two bodies may differ, so both are shown. */
export function Content({ message }: { message: MessageDetail }): VNode {
  const { id, from, to, cc, bcc, replyTo, subject, inReplyTo, segments, attachments, text, html } = message;
  const url = `${root}/v1/messages/${id}`;
  const files = attachments?.map(({ filename, size }, index) => (
    <a key={index} class="file" href={`${url}/attachments/${index}`} download>
      {revealed(filename)} ({fileSize(size)})
    </a>
  ));
  return (
    <div class="content">
      <Fields
        fields={{
          From: from,
          To: revealed(mailboxes(to)),
          Cc: revealed(mailboxes(cc)),
          Bcc: revealed(mailboxes(bcc)),
          "Reply to": revealed(mailboxes(replyTo)),
          Subject: subject && revealed(subject),
          Answers: inReplyTo,
          Segments: segments,
          Attached: files,
        }}
      />
      <Bodies text={text} html={html} htmlUrl={`${url}/html`} />
      {!text && !html && <p class="muted">{message.erasedAt ? "Its content has been erased." : "It has no body."}</p>}
    </div>
  );
}

/** Enough for anyone to read, and little enough to lay out at once. */
const mostShown = 100_000;

function Plain({ text, source = false }: { text: string; source?: boolean }): VNode {
  return (
    <>
      <pre class={source ? "source" : "body"}>{revealed(text.slice(0, mostShown))}</pre>
      {text.length > mostShown && <p class="notice warn">There is more. To read it all, use outbox show.</p>}
    </>
  );
}

export function Bodies({ text, html, htmlUrl }: { text?: string; html?: string; htmlUrl: string }): VNode {
  return (
    <>
      {html && (
        <>
          <p class="caption">HTML, with scripts, links and remote images turned off</p>
          <iframe title="The mail's HTML" sandbox="" referrerpolicy="no-referrer" src={htmlUrl} />
          <Addresses html={html} />
          <details>
            <summary>HTML source</summary>
            <Plain text={html} source />
          </details>
        </>
      )}
      {text && html && <p class="caption">Plain text</p>}
      {text && <Plain text={text} />}
    </>
  );
}

/** A link's words can hide where it leads, and an image can carry data out. The source is the whole truth. */
function Addresses({ html }: { html: string }): VNode | null {
  const urls = [...new Set(html.match(/https?:\/\/[^\s"'<>)]+/gi))];
  return urls.length === 0 ? null : (
    <details open={urls.length <= 5}>
      <summary>Web addresses in the HTML ({urls.length})</summary>
      <Plain text={urls.join("\n")} source />
    </details>
  );
}
