import { Refusal, sentence } from "./api.js";
import { watch } from "./link.js";

const [video, canvas, message, unmute] = ["avatar", "joined", "message", "unmute"].map((id) => document.getElementById(id));

watch(video, canvas, ["video", "audio"], (error) => {
  // An absent server says nothing: in OBS the words would go out on the stream.
  if (error instanceof TypeError) return;
  const expired = error instanceof Refusal && error.status === 401;
  message.textContent = expired ? "This link has expired; ask for a new one" : sentence(error.message);
});

video.onloadstart = async () => {
  message.textContent = "";
  try {
    await video.play();
  } catch (error) {
    if (error.name !== "NotAllowedError") return;
    // Browsers play sound only after a click.
    video.muted = true;
    unmute.hidden = false;
    await video.play();
  }
};

unmute.onclick = () => {
  video.muted = false;
  unmute.hidden = true;
};
