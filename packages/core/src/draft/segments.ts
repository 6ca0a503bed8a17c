// The default alphabet of 3GPP TS 23.038, then its extension table, whose characters take two septets.
const outsideGsm = /[^\n\r -_a-~£¥èéùìòÇØøÅåΔΦΓΛΩΠΨΣΘΞÆæßÉ¤¡ÄÖÑÜ§¿äöñüà\f€]/;
const gsmExtension = "\f^{}\\[~]|€";

/** How many parts a carrier bills. One character outside GSM-7 turns the whole text into UCS-2. */
export function countSegments(text: string): number {
  const isGsm = !outsideGsm.test(text);
  const [whole, part] = isGsm ? [160, 153] : [70, 67];
  let total = 0;
  let segments = 1;
  let filled = 0;
  for (const character of text) {
    const width = isGsm && gsmExtension.includes(character) ? 2 : character.length;
    total += width;
    // A character is never split between two parts.
    if (filled + width > part) [segments, filled] = [segments + 1, 0];
    filled += width;
  }
  return total <= whole ? 1 : segments;
}
