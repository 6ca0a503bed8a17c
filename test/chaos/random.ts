import { createHash } from "node:crypto";

/** The same labels give the same choices. Each fault has its own, so the order in which they run changes none. */
export function seeded(...labels) {
  let draws = 0;
  const fraction = () => createHash("sha256").update(`${labels}/${draws++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (least, most) => least + Math.floor(fraction() * (most - least + 1));
  return {
    fraction,
    between,
    pick: (items) => items[between(0, items.length - 1)],
    shuffle: (items) =>
      items
        .map((item) => ({ item, rank: fraction() }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ item }) => item),
  };
}
