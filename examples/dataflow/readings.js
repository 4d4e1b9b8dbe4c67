// A function as Dataflow's templates call it: a message in, and a row or nothing out.
//   lariat run examples/dataflow/readings.js:toRow examples/dataflow/readings.jsonl

/* exported toRow */
function toRow(message) {
  const reading = JSON.parse(message);
  if (reading.kind === "heartbeat") {
    return null;
  }
  if (typeof reading.fahrenheit !== "number") {
    throw new Error(`sensor ${reading.sensor} sent no temperature`);
  }
  return JSON.stringify({
    sensor: reading.sensor,
    taken_at: new Date(reading.millis).toISOString(),
    celsius: Math.round(((reading.fahrenheit - 32) * 50) / 9) / 10,
  });
}
