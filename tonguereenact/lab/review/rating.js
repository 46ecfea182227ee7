const element = (id) => document.getElementById(id);
const sheet = element("sheet");
const LETTERS = ["A", "B", "C", "D"];
const SCALES = {
  tongue_quality: [0, 1, 2, 3, 4, 5].map((grade) => [grade, grade]),
  tongue_positioned: [[true, "Yes"], [false, "No"]],
};
const CHOICES = { best_tongue: "Best tongue", best_overall: "Best overall" };

const lineups = await (await fetch("/lineups")).json();
let current = null; // none while pictures load, so that no rating lands on another frame
let opening = null;

function radio(name, value, text) {
  const label = document.createElement("label");
  const input = Object.assign(document.createElement("input"), { type: "radio", required: true, name, value });
  label.append(input, String(text));
  return label;
}

function addOutput(letter) {
  const output = element("output").content.cloneNode(true);
  output.querySelector("h2").textContent = output.querySelector("img").alt = `Output ${letter}`;
  output.querySelector("img").dataset.name = letter;
  for (const fieldset of output.querySelectorAll("fieldset")) {
    const { criterion } = fieldset.dataset;
    fieldset.append(...SCALES[criterion].map(([value, text]) => radio(`${criterion}.${letter}`, value, text)));
  }
  output.querySelector("p").append(...Object.entries(CHOICES).map(([name, text]) => radio(name, letter, text)));
  sheet.append(output);
}

function readVerdict() {
  const byLetter = (name) => LETTERS.map((letter) => [letter, JSON.parse(sheet[`${name}.${letter}`].value)]);
  return Object.fromEntries([
    ...Object.keys(SCALES).map((name) => [name, Object.fromEntries(byLetter(name))]),
    ...Object.keys(CHOICES).map((name) => [name, sheet[name].value]),
  ]);
}

function showVerdict(verdict) {
  sheet.reset();
  for (const [name, answer] of Object.entries(verdict ?? {})) {
    if (name in CHOICES) sheet[name].value = answer;
    else for (const letter of LETTERS) sheet[`${name}.${letter}`].value = answer[letter];
  }
}

function describe(lineup) {
  lineup.button.textContent = `${lineups.indexOf(lineup) + 1}${lineup.verdict ? ", rated" : ""}`;
  lineup.button.className = lineup.verdict ? "accepted" : "";
}

function tell(news = "") {
  element("status").textContent = `${news}${lineups.filter((each) => each.verdict).length} of ${lineups.length} rated.`;
}

async function open(lineup) {
  [current, opening] = [null, lineup];
  const pictures = [...sheet.querySelectorAll("img")];
  for (const picture of pictures) picture.src = `/lineups/${lineup.id}/${picture.dataset.name}`;
  const loads = await Promise.allSettled(pictures.map((picture) => picture.decode()));
  if (opening !== lineup) return;
  showVerdict(lineup.verdict);
  element("name").textContent = `${lineup.portrait} by ${lineup.clip}, frame ${lineup.frame}`;
  for (const each of lineups) each.button.setAttribute("aria-current", each === lineup);
  lineup.button.scrollIntoView({ block: "nearest" });
  if (loads.every((load) => load.status === "fulfilled")) current = lineup;
  else tell("A picture did not load, so this frame cannot be rated. ");
}

async function save(event) {
  event.preventDefault();
  const [lineup, verdict] = [current, readVerdict()];
  if (!lineup) return;
  try {
    const response = await fetch(`/lineups/${lineup.id}`, { method: "POST", body: JSON.stringify(verdict) });
    if (!response.ok) throw new Error(await response.text());
  } catch (error) {
    return tell(`Not saved: ${error.message}. `);
  }
  describe(Object.assign(lineup, { verdict }));
  tell("Saved. ");
  await open(lineups[lineups.indexOf(lineup) + 1] ?? lineup);
}

function magnify({ currentTarget, clientX, clientY }) {
  const { left, top, width, height } = currentTarget.getBoundingClientRect();
  sheet.style.setProperty("--focus", `${(100 * (clientX - left)) / width}% ${(100 * (clientY - top)) / height}%`);
}

LETTERS.forEach(addOutput);
for (const frame of sheet.querySelectorAll(".picture")) frame.onpointermove = magnify;
for (const lineup of lineups) {
  lineup.button = element("list").appendChild(document.createElement("button"));
  lineup.button.onclick = () => {
    tell();
    open(lineup);
  };
  describe(lineup);
}
sheet.onsubmit = save;
tell();
await open(lineups.find((lineup) => !lineup.verdict) ?? lineups[0]);
