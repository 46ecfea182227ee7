// Requests to the studio's server.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

const tokenInAddress = () => new URLSearchParams(location.hash.slice(1)).get("token");
let token = tokenInAddress();
// Pasting a new link over this one changes only the part after "#", which loads nothing by itself.
addEventListener("hashchange", () => location.reload());

/** Takes the token out of the address bar, where a shared screen would show it. It lasts as long as the tab. */
export function hideToken() {
  if (token) sessionStorage.setItem("token", token);
  token = sessionStorage.getItem("token");
  history.replaceState(null, "", location.pathname);
}

export async function request(method, path, { headers, ...options } = {}) {
  const authorization = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(path, { method, headers: { ...authorization, ...headers }, ...options });
  if (!response.ok) throw new Refusal(await response.text(), response.status);
  return response;
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export const explain = (error) => (error instanceof TypeError ? "The studio's server does not answer" : sentence(error.message));

export function saveAs(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
