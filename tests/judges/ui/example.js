// A store with a little of everything, for the picture and for the tests of the layout.

export function fillWithExamples(store) {
  const said = (time, text, ...flags) => store.remember(text, "--time", time, ...flags);
  const rule = {
    text: "I am allergic to peanuts.",
    quote: "I am allergic to peanuts",
    kind: "constraint",
  };
  said("2026-01-12", "Call me Maya.", "--pin");
  said(
    "2026-01-12",
    "I am allergic to peanuts, so check before you book anywhere.",
    "--facts",
    JSON.stringify([rule]),
  );
  const home = said("2026-02-03", "I live in Oban, above the bakery.");
  said("2026-02-20", "My dentist is Dr Rao, on George Street.");
  said("2026-03-08", "I keep bees on the allotment.");
  said("2026-03-08", "I have two hives, and the bees swarm in May.");
  const seat = said("2026-04-17", "I prefer a window seat on trains.");
  said("2026-05-02", "My sister Noor lives in Leeds.");
  said("2026-06-21", "I moved to Wick.", "--supersedes", home);
  said("2026-09-14", "My dentist is now Dr Lind, at the harbour clinic.");
  said(
    "2026-09-14",
    "The harbour clinic is open from 8 to 5, and a dentist is on call on Saturdays.",
    "--role",
    "tool",
  );
  store.relay("I play the cello in a quartet.", { time: "2026-10-05" });
  store.relay("I prefer an aisle seat on trains.", { time: "2026-10-05", supersedes: [seat] });
}
