// The studio page: draws the server's state, and sends it what the user changes.

import { Refusal, explain, hideToken, request, saveAs, sentence, sleep } from "./api.js";
import { Camera, listCameras } from "./camera.js";
import { linkDelay } from "./delay.js";
import { Editor } from "./editor.js";
import { Framing } from "./framing.js";
import { watch } from "./link.js";

const POLL_MS = 500;
const HINTS = {
  "no face": "No face: look at the camera",
  "too dark": "Too dark: light your face from the front",
  "no picture": "No picture from the camera",
};

const SLIDERS = { "expression-strength": "expression_strength", "head-strength": "head_strength" };

const $ = (id) => document.getElementById(id);
const portraitNote = $("portrait-note").textContent;
let state = null;
let reachable = false;
let changes = 0;
let delays = { up: 0, down: 0 };
let sliding = null;
let portraitJobs = Promise.resolve();

hideToken();
const camera = new Camera({ onChange: drawCamera, onError: reportLinkError });
const viewer = watch($("avatar"), $("joined"), ["video"], reportLinkError);
const framing = new Framing((settings) => prepare("the framing", () => change(settings)));
const editor = new Editor(draw);

// Drawing

function setText(id, text) {
  // Screen readers speak a live region again whenever it is written.
  if ($(id).textContent !== text) $(id).textContent = text;
}

function alertUser(error) {
  setText("alert-text", explain(error));
  $("place").hidden = true;
  $("alert").hidden = false;
}

function reportLinkError(error) {
  if (!(error instanceof TypeError)) alertUser(error); // an absent server shows in the header
}

function draw(next) {
  if (next.problem && next.problem !== state?.problem) alertUser(new Error(next.problem));
  state = next;
  const moving = state.driver && state.fps > 0;
  setText("fps", moving ? `${Math.round(state.fps)} fps` : "–");
  setText("delay", moving ? `${Math.round(state.delay_ms + delays.up + delays.down)} ms` : "–");
  setText("device", state.device.toUpperCase());
  setText("viewers", String(Math.max(state.viewers - (viewer.session ? 1 : 0), 0)));
  setText("hint", state.hints.map((hint) => HINTS[hint] ?? sentence(hint)).join(". "));
  document.documentElement.style.setProperty("--aspect", state.size.join("/"));
  $("recalibrate").disabled = !state.driver;
  $("tongue").checked = state.tongue;
  $("modelled").checked = state.tongue_from === "model";
  $("modelled").disabled = !state.tongue;
  $("mirror").checked = state.mirror;
  $("eye-contact").checked = state.eye_contact;
  for (const [id, name] of Object.entries(SLIDERS)) {
    if ($(id) !== sliding) drawSlider($(id), state[name]);
  }
  setText("doubt", state.doubt && `The fit is doubtful, as ${state.doubt}. Check it with Fit face.`);
  framing.draw(state);
  drawPortraits();
  drawBackground();
  drawOutputs();
}

function drawSlider(slider, value) {
  slider.value = value;
  slider.ariaValueText = slider.nextElementSibling.textContent = `${Math.round(value * 100)}%`;
}

function drawConnection() {
  const waiting = !reachable || !viewer.connected || (camera.link && !camera.link.connected);
  const kind = waiting ? "waiting" : state.driver ? "live" : "ready";
  $("connection").dataset.state = kind;
  setText("connection", { waiting: reachable ? "Connecting" : "Reconnecting", live: "Live", ready: "Camera off" }[kind]);
}

function drawPortraits() {
  // Tiles are kept, not rebuilt, so that the keyboard's focus stays where it is.
  const tiles = new Map([...$("portraits").querySelectorAll("[data-id]")].map((tile) => [tile.dataset.id, tile]));
  for (const portrait of state.portraits) {
    const tile = tiles.get(portrait.id) ?? addTile(portrait);
    tiles.delete(portrait.id);
    tile.querySelector(".tile").ariaPressed = String(portrait.id === state.portrait);
    tile.querySelector(".remove").hidden = portrait.id === state.portrait;
  }
  tiles.forEach((tile) => tile.remove());
}

function addTile({ id, name, thumbnail }) {
  const tile = $("portrait-tile").content.firstElementChild.cloneNode(true);
  const [wear, remove] = tile.querySelectorAll("button");
  tile.dataset.id = id;
  tile.querySelector("img").src = thumbnail;
  wear.title = wear.ariaLabel = name;
  wear.onclick = () => prepare(name, () => change({ portrait: id }));
  remove.ariaLabel = `Remove ${name}`;
  remove.onclick = () => send("DELETE", `/api/portraits/${id}`).then(() => $("add-portrait").focus());
  $("add-tile").before(tile);
  return tile;
}

function drawBackground() {
  const kind = ["photo", "blur", "picture", "transparent"].includes(state.background) ? state.background : "colour";
  for (const button of $("backgrounds").children) button.ariaPressed = String(button.dataset.kind === kind);
  $("colour-row").hidden = kind !== "colour";
  if (/^#\w{6}$/.test(state.background) && document.activeElement !== $("colour")) $("colour").value = state.background;
}

function drawOutputs() {
  const offset = Math.round((state.audio_offset_ms + delays.up) / 10) * 10;
  const black = state.background === "transparent" ? " A camera cannot be transparent, so it shows black behind you." : "";
  $("virtual-camera").checked = Boolean(state.virtual_camera);
  $("virtual-note").hidden = !state.virtual_camera;
  setText("virtual-note", `Choose “${state.virtual_camera}” in your call app, and delay your microphone by ${offset} ms.${black}`);
  setText("record", state.recording ? "Stop recording" : "Record");
  $("recording-badge").hidden = !state.recording;
  $("saved").hidden = state.recording || !state.last_recording;
  setText("saved-path", `Saved as ${state.last_recording}`);
}

function drawCamera() {
  const on = camera.stream !== null;
  setText("camera", on ? "Stop camera" : "Start camera");
  $("camera").classList.toggle("primary", !on);
  const shown = on && $("show-preview").checked;
  $("preview").hidden = !shown;
  $("preview").srcObject = shown ? camera.stream : null;
  // A reload carries on where the page was.
  const settings = { deviceId: $("cameras").value, microphone: $("microphone").checked };
  sessionStorage.setItem("camera", JSON.stringify(on && settings));
}

async function drawCameraList() {
  const chosen = camera.stream?.getVideoTracks()[0].getSettings().deviceId ?? $("cameras").value;
  const options = (await listCameras()).map(({ label, deviceId }) => new Option(label, deviceId, false, deviceId === chosen));
  if (options.length) $("cameras").replaceChildren(...options);
}

// Changing

/** `subject` is the name to put before a refusal. */
async function send(method, path, body, subject) {
  changes++;
  $("alert").hidden = true;
  try {
    draw(await (await request(method, path, { body })).json());
  } catch (error) {
    alertUser(subject && error instanceof Refusal ? new Error(`“${subject}”: ${error.message}`) : error);
    $("place").hidden = !error.message.startsWith("no face found");
    $("place").onclick = () => edit({ file: body });
  }
  changes++;
}

const change = (settings) => send("POST", "/api/settings", JSON.stringify(settings));

async function upload(path, file) {
  if (file.size <= (state?.max_upload_bytes ?? Infinity)) return send("POST", path, file, file.name);
  alertUser(new Error(`“${file.name}” is over ${state.max_upload_bytes / 1e6} MB; save a smaller copy`));
}

/** The server prepares one picture at a time. */
function prepare(name, job) {
  portraitJobs = portraitJobs.then(async () => {
    $("portraits").ariaBusy = "true";
    setText("portrait-note", `Preparing ${name}…`);
    await job();
    $("portraits").ariaBusy = "false";
    setText("portrait-note", portraitNote);
  });
  return portraitJobs;
}

function edit(picture) {
  $("alert").hidden = true;
  prepare("the editor", () => editor.open(picture).catch(alertUser));
}

function addPortraits(files) {
  for (const file of files) prepare(file.name, () => upload(`/api/portraits?${new URLSearchParams({ name: file.name })}`, file));
}

function takeFiles(input) {
  const files = [...input.files];
  input.value = ""; // so that the same file can be chosen again
  return files;
}

async function startCamera(deviceId = $("cameras").value) {
  $("alert").hidden = true;
  await camera.start(deviceId, $("microphone").checked).catch(alertUser);
  await drawCameraList();
  drawCamera();
}

async function copyLink() {
  const link = `${location.origin}/watch${state?.viewer_token ? `#token=${state.viewer_token}` : ""}`;
  const reach = state?.viewer_token ? "Anyone with it can watch, and do nothing else." : "It works on this computer, as in OBS. To share it, start with --host 0.0.0.0.";
  $("link-row").hidden = false;
  $("viewer-link").value = link;
  $("viewer-link").select();
  const copied = await navigator.clipboard?.writeText(link).then(() => true, () => false);
  setText("link-note", copied ? `Copied. ${reach}` : reach);
}

async function download() {
  saveAs(await (await request("GET", "/api/recording")).blob(), state.last_recording.split(/[\\/]/).pop());
}

$("camera").onclick = () => (camera.stream ? camera.stop() : startCamera());
$("cameras").onchange = $("microphone").onchange = () => camera.stream && startCamera();
$("show-preview").onchange = drawCamera;
$("recalibrate").onclick = () => send("POST", "/api/recalibrate");
$("tongue").onchange = ({ target }) => change({ tongue: target.checked });
$("mirror").onchange = ({ target }) => change({ mirror: target.checked });
$("modelled").onchange = ({ target }) => change({ tongue_from: target.checked ? "model" : "camera" });
$("eye-contact").onchange = ({ target }) => change({ eye_contact: target.checked });
for (const [id, name] of Object.entries(SLIDERS)) {
  $(id).oninput = ({ target }) => {
    sliding = target; // answers to earlier steps must not pull it back
    drawSlider(target, target.valueAsNumber);
    change({ [name]: target.valueAsNumber });
  };
  $(id).onchange = $(id).onblur = () => (sliding = null);
}
$("virtual-camera").onchange = ({ target }) => change({ virtual_camera: target.checked });
$("record").onclick = () => change({ recording: !state?.recording });
$("copy-link").onclick = copyLink;
$("download").onclick = () => download().catch(alertUser);
$("dismiss").onclick = () => ($("alert").hidden = true);
$("fit-face").onclick = () => edit({ portrait: state?.portrait });
$("add-portrait").onclick = () => $("portrait-file").click();
$("portrait-file").onchange = ({ target }) => addPortraits(takeFiles(target));
$("background-file").onchange = ({ target }) => takeFiles(target).forEach((file) => prepare(file.name, () => upload("/api/background", file)));
$("colour").onchange = ({ target }) => change({ background: target.value });
$("backgrounds").onclick = ({ target: { dataset: { kind } } }) => {
  if (kind === "picture") $("background-file").click();
  else if (kind) change({ background: kind === "colour" ? $("colour").value : kind });
};

addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey, repeat }) => {
  if (ctrlKey || metaKey || altKey || repeat || $("editor").open || target.matches("select, [type=text]")) return;
  const id = { n: "recalibrate", t: "tongue", m: "mirror", e: "eye-contact" }[key.toLowerCase()];
  if (id) $(id).click();
});
addEventListener("dragover", (event) => {
  event.preventDefault();
  $("drop").hidden = !event.dataTransfer.types.includes("Files");
});
addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || ($("drop").hidden = true));
addEventListener("drop", (event) => {
  event.preventDefault();
  $("drop").hidden = true;
  addPortraits(event.dataTransfer.files);
});
navigator.mediaDevices?.addEventListener("devicechange", drawCameraList);

// Starting

const resumed = JSON.parse(sessionStorage.getItem("camera"));
$("microphone").checked = Boolean(resumed?.microphone);
if (resumed) startCamera(resumed.deviceId);
else drawCameraList();

for (;;) {
  try {
    const changesBefore = changes;
    delays = { up: await linkDelay(camera.link), down: await linkDelay(viewer) };
    const next = await (await request("GET", "/api/state")).json();
    if (changes === changesBefore) draw(next); // otherwise it may be older than what is shown
    reachable = state !== null;
  } catch (error) {
    reachable = false;
    if (error instanceof Refusal) alertUser(error);
  }
  drawConnection();
  await sleep(POLL_MS);
}
