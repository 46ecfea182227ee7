const element = (id) => document.getElementById(id);
const canvas = element("mask");
const pen = canvas.getContext("2d");
const GREEN = "#0f6";
const SIZES = ["small", "medium", "large"];

const labels = await (await fetch("/labels")).json();
labels.sort((one, other) => SIZES.indexOf(one.size) - SIZES.indexOf(other.size));
let current = null; // none while a mask loads, so that no verdict lands on another face's

function describe(label) {
  label.button.textContent = `${label.name} (${label.size}): ${label.verdict}${label.reviewed ? ", reviewed" : ""}`;
  label.button.className = label.verdict === "accepted" ? "accepted" : "";
}

async function open(label) {
  current = null;
  const mask = new Image();
  mask.src = `/labels/${label.id}/mask?${Date.now()}`;
  await mask.decode();
  element("picture").src = `/labels/${label.id}/picture`;
  [canvas.width, canvas.height] = [mask.width, mask.height];
  pen.drawImage(mask, 0, 0);
  pen.globalCompositeOperation = "source-in";
  pen.fillStyle = GREEN;
  pen.fillRect(0, 0, mask.width, mask.height);
  element("name").textContent = label.name;
  for (const each of labels) each.button.setAttribute("aria-current", each === label);
  label.button.scrollIntoView({ block: "nearest" });
  current = label;
}

async function decide(verdict) {
  const label = current;
  if (!label) return;
  try {
    const body = await new Promise((resolve) => canvas.toBlob(resolve));
    const response = await fetch(`/labels/${label.id}/${verdict}`, { method: "POST", body });
    if (!response.ok) throw new Error(await response.text());
    describe(Object.assign(label, await response.json()));
    await open(labels[labels.indexOf(label) + 1] ?? label);
    element("status").textContent = `Saved. ${labels.filter((each) => each.reviewed).length} of ${labels.length} reviewed.`;
  } catch (error) {
    element("status").textContent = `Not saved: ${error.message}`;
  }
}

function stroke(event) {
  if (!event.buttons) return;
  const scale = canvas.width / canvas.clientWidth;
  const [x, y] = [event.offsetX * scale, event.offsetY * scale];
  pen.globalCompositeOperation = element("erase").checked ? "destination-out" : "source-over";
  Object.assign(pen, { strokeStyle: GREEN, lineCap: "round", lineWidth: element("brush").value });
  pen.beginPath();
  pen.moveTo(x - event.movementX * scale, y - event.movementY * scale);
  pen.lineTo(x + 0.01, y);
  pen.stroke();
}

for (const label of labels) {
  label.button = element("list").appendChild(document.createElement("button"));
  label.button.onclick = () => open(label);
  describe(label);
}
canvas.onpointerdown = canvas.onpointermove = stroke;
element("accept").onclick = () => decide("accept");
element("reject").onclick = () => decide("reject");
element("undo").onclick = () => current && open(current);
await open(labels.find((label) => !label.reviewed) ?? labels[0]);
