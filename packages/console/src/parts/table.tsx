import type { ComponentChildren, VNode } from "preact";

interface TableProps<Row> {
  rows: Row[];
  keyOf(row: Row): string;
  /** By heading. The first names the row. */
  columns: Record<string, (row: Row) => ComponentChildren>;
  buttons?(row: Row): ComponentChildren;
}

export function Table<Row>({ rows, keyOf, columns, buttons }: TableProps<Row>): VNode {
  return (
    <table class="table">
      <thead>
        <tr>
          {Object.keys(columns).map((heading) => (
            <th key={heading}>{heading}</th>
          ))}
          {buttons && (
            <th>
              <span class="unseen">Actions</span>
            </th>
          )}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)} data-row>
            {Object.entries(columns).map(([heading, cell]) => (
              <td key={heading} data-label={heading}>
                <div>{cell(row)}</div>
              </td>
            ))}
            {buttons && (
              <td>
                <div class="buttons small">{buttons(row)}</div>
              </td>
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
