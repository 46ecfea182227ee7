// A WHIP or WHEP session that connects again by itself.

import { joinAlpha } from "./alpha.js";
import { request, sleep } from "./api.js";

const RETRY_MS = 1000;
const GATHER_MS = 2000;
const DISCONNECTED_MS = 2000;

export class Link {
  connection = null;
  session = null;
  lastSession = null;
  #running = true;
  #end = () => {};

  /** `prepare(connection)` adds the tracks. `mayRetry()` is asked before each attempt after the first. */
  constructor(path, { prepare, onError, mayRetry = async () => true, editAnswer = (sdp) => sdp }) {
    Object.assign(this, { path, prepare, onError, mayRetry, editAnswer });
    addEventListener("pagehide", () => this.#hangUp());
    this.#run();
  }

  get connected() {
    return this.connection?.connectionState === "connected";
  }

  stop() {
    this.#running = false;
    this.#end();
  }

  async #run() {
    for (let attempt = 0; this.#running; attempt++) {
      try {
        if (attempt === 0 || (await this.mayRetry())) await this.#stayConnected();
      } catch (error) {
        if (this.#running) this.onError(error);
      }
      this.#hangUp();
      await sleep(RETRY_MS);
    }
  }

  async #stayConnected() {
    const ended = new Promise((resolve) => (this.#end = resolve));
    const iceServers = await (await request("GET", "/api/ice-servers")).json();
    const connection = (this.connection = new RTCPeerConnection({ iceServers, bundlePolicy: "max-bundle" }));
    await this.prepare(connection);
    await connection.setLocalDescription();
    // Without STUN or TURN the server learns our address from our checks, so there is nothing to wait for.
    if (iceServers.length) await Promise.race([gathered(connection), sleep(GATHER_MS)]);
    if (!this.#running) return;

    const headers = { "Content-Type": "application/sdp" };
    const response = await request("POST", this.path, { headers, body: connection.localDescription.sdp });
    this.session = this.lastSession = response.headers.get("Location");
    await connection.setRemoteDescription({ type: "answer", sdp: this.editAnswer(await response.text()) });
    await Promise.race([ended, lost(connection)]);
  }

  #hangUp() {
    if (this.session) request("DELETE", this.session, { keepalive: true }).catch(() => {});
    this.#end();
    this.connection?.close();
    this.connection = this.session = null;
  }
}

function gathered(connection) {
  return new Promise((resolve) => {
    connection.onicegatheringstatechange = () => connection.iceGatheringState === "complete" && resolve();
    connection.onicegatheringstatechange();
  });
}

function lost(connection) {
  return new Promise((resolve, reject) => {
    let opened = false;
    connection.onconnectionstatechange = async () => {
      opened ||= connection.connectionState === "connected";
      if (connection.connectionState === "disconnected") await sleep(DISCONNECTED_MS);
      if (!["disconnected", "failed"].includes(connection.connectionState)) return;
      if (opened) resolve();
      else reject(new Error("no video gets through; a firewall may block UDP, which --ice-server with TURN gets round"));
    };
    // A server that hangs up closes only the encryption, which connectionState does not report.
    const { transport } = connection.getReceivers()[0];
    transport.onstatechange = () => transport.state === "closed" && resolve();
  });
}

/** Shows the avatar in a video element or, while it is transparent, on a canvas. */
export function watch(video, canvas, kinds, onError) {
  return new Link(joinAlpha(video, canvas) ? "/whep?alpha=stacked" : "/whep", {
    onError,
    prepare(connection) {
      const receivers = kinds.map((kind) => connection.addTransceiver(kind, { direction: "recvonly" }).receiver);
      for (const receiver of receivers) receiver.jitterBufferTarget = 0;
      // The last picture stays up until there is a new one.
      receivers[0].track.onunmute = ({ target }) => {
        target.onunmute = null;
        video.srcObject = new MediaStream(receivers.map((receiver) => receiver.track));
      };
    },
  });
}
