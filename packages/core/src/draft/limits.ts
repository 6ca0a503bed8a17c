/** Lengths of text are in UTF-16 units, as `String.length` counts. */
export const limits = {
  batch: 1000,
  /** To, cc and bcc together. */
  recipients: 50,
  /** Text, HTML and decoded attachments together. */
  mailBytes: 10 * 1024 * 1024,
  smsLength: 1600,
  subjectLength: 998,
  nameLength: 200,
  /** RFC 5321 allows a path of 256 bytes, with its angle brackets. */
  addressBytes: 254,
  attachments: 100,
  filenameLength: 255,
  contentTypeLength: 255,
  references: 200,
  /** A Message-ID cannot be folded, so it must fit on a line of 998. */
  messageIdLength: 900,
  keyLength: 255,
  kindLength: 64,
  accountLength: 64,
  runLength: 255,
  metadataBytes: 16 * 1024,
  metadataDepth: 16,
} as const;
