import type { JournalEntry } from "@outbox/core";
import { describeEntry } from "@outbox/core/ledger";
import type { VNode } from "preact";
import { useLive } from "../live.ts";
import { Filters, OlderLink, pageSize } from "../parts/filters.tsx";
import { Empty, Loaded, Page } from "../parts/page.tsx";
import { Table } from "../parts/table.tsx";
import { Badge, Time } from "../parts/text.tsx";
import { Link } from "../router.tsx";
import type { PageProps } from "./index.ts";

export function Journal({ query: { project, run, flagged, before } }: PageProps): VNode {
  const live = useLive<{ entries: JournalEntry[] }>("/v1/journal", { project, run, flagged, before, limit: pageSize });
  const filtered = Boolean(project ?? run ?? flagged ?? before);
  return (
    <Page
      title="Journal"
      lead="Ship-log lines and tool calls, newest first."
      actions={filtered && <Link to="/journal">Clear filters</Link>}
    >
      <Filters
        texts={{ project: "Project" }}
        choice={["flagged", "Show", { "": "All entries", true: "Denied or uncertain" }]}
      />
      <Loaded live={live}>
        {({ entries }) =>
          entries.length === 0 ? (
            <Empty icon="book" title={filtered ? "No entry matches" : "The journal is empty"}>
              To write a line: `outbox log --project shop "Shipped the new checkout"`
            </Empty>
          ) : (
            <div class="card">
              <Entries entries={entries} />
              <OlderLink positions={entries.map(({ id }) => id)} />
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

export function Entries({ entries }: { entries: JournalEntry[] }): VNode {
  return (
    <Table
      rows={entries}
      keyOf={({ id }) => String(id)}
      columns={{
        Entry: (entry) => (
          <>
            {entry.verdict === "deny" && <Badge of="denied" />}
            {entry.uncertain && <Badge of="uncertain" />} {describeEntry(entry)}
          </>
        ),
        Project: ({ project }) => project,
        By: ({ author, run }) => (run ? <Link to={`/runs/${run}`}>{author}</Link> : author),
        When: ({ at }) => <Time at={at} />,
      }}
    />
  );
}
