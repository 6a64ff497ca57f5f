// A user's program. Each line that is marked must fail to type-check.

import { type Item, Slotwise, SlotwiseError, type TreatAs } from "slotwise";

declare const process: { env: { SLOTWISE_URL: string; SLOTWISE_KEY: string } };

const url = process.env.SLOTWISE_URL;
const admin = new Slotwise({ url, key: process.env.SLOTWISE_KEY });
const memory = new Slotwise({ url, key: (await admin.addKey({ scope: "cy" })).key });

const { id } = await memory.remember({
  text: "Book the ferry, and never an aisle seat.",
  facts: [{ text: "No aisle seats.", quote: "never an aisle seat", kind: "constraint" }],
  metadata: { trip: 7 },
});
const found: Item[] = (await admin.forScope("cy").recall({ query: "Which seat?" })).results;
const treatment: TreatAs[] = found.map((item) => item.treat_as);
const { verified } = await memory.forget({ ids: [id] });
const left = (await memory.list()).results.length;
const code = await memory.scopes().catch((error) => error instanceof SlotwiseError && error.code);
console.log(JSON.stringify({ treatment, verified, left, code }));

export async function mistakes(error: SlotwiseError) {
  // @ts-expect-error: `text` is required.
  await memory.remember({});
  // @ts-expect-error: so are the arguments.
  await memory.recall();
  // @ts-expect-error: there is no such role.
  await memory.remember({ text: "Hi", role: "king" });
  // @ts-expect-error: there is no such argument.
  await memory.list({ limt: 1 });
  // @ts-expect-error: the reply has no such key.
  console.log((await memory.profile()).results);
  // @ts-expect-error: there is no such code.
  return error.code === "MISSING";
}
