// What both review pages need: one thing at a time, and no work lost unseen.

const LEAST_BUSY_MS = 450; // longer than a double click, whose second half would land on the next picture

export const element = (id) => document.getElementById(id);

export async function ask(path, options) {
  const response = await fetch(path, options).catch(() => Promise.reject(new Error("the server does not answer")));
  if (!response.ok) throw new Error(await response.text());
  return response;
}

let busy = false;
export const isBusy = () => busy;

/** Runs `work` unless other work is running. `buttons` look busy meanwhile, but keep the focus. */
export async function alone(buttons, work) {
  if (busy) return;
  const mark = (on) => buttons.forEach((button) => (button.ariaDisabled = String((busy = on))));
  mark(true);
  await Promise.allSettled([work(), new Promise((resolve) => setTimeout(resolve, LEAST_BUSY_MS))]);
  mark(false);
}

export function warnOnLeaving(hasUnsaved) {
  addEventListener("beforeunload", (event) => hasUnsaved() && event.preventDefault());
}
