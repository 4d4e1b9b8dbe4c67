// The tweets job as a Dataflow template's function.
/* exported flatten */
const COPIED = [
  "id",
  "text",
  "source",
  "lang",
  "timestamp_ms",
  ...["status_id", "user_id", "screen_name"].map((target) => `in_reply_to_${target}`),
  ...["quote", "reply", "retweet", "favorite"].map((kind) => `${kind}_count`),
];

function flatten(message) {
  const tweet = JSON.parse(JSON.parse(message).payload);
  const row = { created_at: new Date(tweet.created_at).toISOString().replace(".000", "") };
  for (const key of COPIED) row[key] = tweet[key];
  for (const key of ["id", "name", "screen_name"]) row[`user_${key}`] = tweet.user[key];
  row.possibly_sensitive = tweet.possibly_sensitive ?? false;
  return JSON.stringify(row);
}
