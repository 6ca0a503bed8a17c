/** The `table.column` of every column of the outbox in which a pattern occurs, whatever the column's type. */
export async function placesHolding(sql, pattern) {
  const columns = await sql`
    select table_name, column_name, data_type from information_schema.columns
    join information_schema.tables using (table_schema, table_name)
    where table_schema like 'outbox%' and table_type = 'BASE TABLE' order by 1, 2`.values();
  const searches = columns.map(([table, column, type]) => {
    const text = type === "bytea" ? `encode("${column}", 'escape')` : `"${column}"::text`;
    return `(select '${table}.${column}' as place from "${table}" where ${text} ~* $1 limit 1)`;
  });
  return sql.begin(async (tx) => {
    await tx`set local search_path = outbox, outbox_routines, outbox_bullmq`;
    return (await tx.unsafe(searches.join(" union all "), [pattern])).map(({ place }) => place);
  });
}
