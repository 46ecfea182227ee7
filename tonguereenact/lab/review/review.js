import { alone, ask, element, isBusy, warnOnLeaving } from "./working.js";

const canvas = element("mask");
const pen = canvas.getContext("2d", { willReadFrequently: true });
const buttons = ["accept", "reject", "take-back"].map(element);
const GREEN = "#0f6";
const SIZES = ["small", "medium", "large"];

const labels = await (await ask("/labels")).json();
labels.sort((one, other) => SIZES.indexOf(one.size) - SIZES.indexOf(other.size));
const decided = []; // each verdict given here, with the strokes that it saved and what it replaced
let chosen = null;
let loaded = false; // until then no verdict is taken, so that none lands on another face's mask
let last = null; // where the brush was

function describe(label) {
  const notes = [label.verdict, label.reviewed && "reviewed", label.strokes && "strokes not saved"];
  label.button.textContent = `${label.name} (${label.size}): ${notes.filter(Boolean).join(", ")}`;
  label.button.className = label.strokes ? "unsaved" : label.verdict === "accepted" ? "accepted" : "";
}

function tell(news, isError = false) {
  element("status").textContent = `${news} ${labels.filter((each) => each.reviewed).length} of ${labels.length} reviewed.`;
  element("status").className = isError ? "error" : "";
  element("take-back").hidden = !decided.length;
}

async function open(label, news = "") {
  [chosen, loaded] = [label, false];
  pen.clearRect(0, 0, canvas.width, canvas.height);
  element("name").textContent = label.name;
  for (const each of labels) each.button.setAttribute("aria-current", each === label);
  label.button.scrollIntoView({ block: "nearest" });
  const [mask, picture] = [new Image(), element("picture")];
  mask.src = `/labels/${label.id}/mask?${Date.now()}`;
  picture.src = `/labels/${label.id}/picture?${Date.now()}`;
  const loads = await Promise.allSettled([mask.decode(), picture.decode()]);
  if (chosen !== label) return;
  if (loads.some((load) => load.status === "rejected")) return tell(`${news} This mask did not load. Press Accept or Reject to try again.`, true);
  [canvas.width, canvas.height] = [mask.width, mask.height];
  pen.drawImage(mask, 0, 0);
  pen.globalCompositeOperation = "source-in";
  pen.fillStyle = GREEN;
  pen.fillRect(0, 0, mask.width, mask.height);
  if (label.strokes) pen.putImageData(label.strokes, 0, 0);
  loaded = true;
  tell(news);
}

const drawn = () => new Promise((resolve) => canvas.toBlob(resolve));

async function decide(verdict) {
  const label = chosen;
  // The user has not seen this mask yet, so it is shown and not judged.
  if (!loaded) return open(label, "Not saved yet: look at the mask, and press again.");
  const { strokes, reviewed, verdict: was } = label;
  try {
    const before = reviewed && (await (await ask(`/labels/${label.id}/mask`)).blob());
    const body = strokes && (await drawn());
    Object.assign(label, await (await ask(`/labels/${label.id}/${verdict}`, { method: "POST", body })).json(), { strokes: null });
    decided.push({ label, strokes, before, was });
  } catch (error) {
    return tell(`Not saved: ${error.message}.`, true);
  }
  describe(label);
  await open(labels[labels.indexOf(label) + 1] ?? label, `Saved: ${label.name} is ${label.verdict}.`);
}

async function takeBack() {
  const { label, strokes, before, was } = decided.at(-1);
  const [path, options] = before ? [was === "accepted" ? "accept" : "reject", { method: "POST", body: before }] : ["verdict", { method: "DELETE" }];
  try {
    Object.assign(label, await (await ask(`/labels/${label.id}/${path}`, options)).json(), { strokes });
  } catch (error) {
    return tell(`Not taken back: ${error.message}.`, true);
  }
  decided.pop();
  describe(label);
  await open(label, "The verdict is taken back.");
}

function stroke(event) {
  if (event.type === "pointerdown" && event.button === 0 && !event.ctrlKey && loaded && !isBusy()) {
    if (!element("show").checked) return tell("Show the mask to paint on it.", true);
    canvas.setPointerCapture(event.pointerId);
    last = [];
  }
  if (!last) return;
  const scale = canvas.width / canvas.clientWidth;
  const [x, y] = [event.offsetX * scale, event.offsetY * scale];
  pen.globalCompositeOperation = element("erase").checked ? "destination-out" : "source-over";
  Object.assign(pen, { strokeStyle: GREEN, lineCap: "round", lineWidth: element("brush").value });
  pen.beginPath();
  pen.moveTo(...(last.length ? last : [x, y]));
  pen.lineTo(x + 0.01, y);
  pen.stroke();
  last = [x, y];
}

function lift() {
  if (!last) return;
  [last, chosen.strokes] = [null, pen.getImageData(0, 0, canvas.width, canvas.height)];
  describe(chosen);
  tell("Your strokes are saved when you accept or reject.");
}

for (const label of labels) {
  label.button = element("list").appendChild(document.createElement("button"));
  label.button.onclick = () => isBusy() || open(label);
  describe(label);
}
canvas.onpointerdown = canvas.onpointermove = stroke;
canvas.onpointerup = canvas.onpointercancel = lift;
for (const verdict of ["accept", "reject"]) element(verdict).onclick = ({ detail }) => detail < 2 && alone(buttons, () => decide(verdict));
element("take-back").onclick = () => alone(buttons, takeBack);
element("undo").onclick = () => {
  if (isBusy()) return;
  describe(Object.assign(chosen, { strokes: null }));
  open(chosen);
};
warnOnLeaving(() => labels.some((label) => label.strokes));
await open(labels.find((label) => !label.reviewed) ?? labels[0]);
