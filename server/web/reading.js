// The settings for reading input, which a preview, a run and a pipeline share.

export const READING = ['from', 'delimiter', 'skip_lines', 'encoding'];

/** The values of form fields as the server takes them, without the empty ones. */
export function settingsOf(fields) {
  const typed = ([name, value]) => [name, name === 'skip_lines' ? Number(value) : value];
  return Object.fromEntries(fields.filter(([, value]) => value !== '').map(typed));
}
