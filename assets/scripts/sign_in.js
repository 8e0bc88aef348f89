// Tells the server while a person is at work, and leaves for the sign-in page once it says no.
(() => {
  const ASK_EVERY_MS = 30_000;
  const send = window.fetch;
  let active = false;

  // Dash has no hook for a refused callback.
  window.fetch = async (...request) => {
    const response = await send(...request);
    if (response.status !== 401) return response;
    location.replace(`/sign-in?${new URLSearchParams({ next: location.pathname + location.search })}`);
    return new Promise(() => {}); // the caller has nothing more to do on this page
  };

  function ask() {
    // A server that is restarting is asked again next time.
    fetch("/signed-in", { method: active ? "POST" : "GET" }).catch(() => {});
    active = false;
  }

  for (const kind of ["pointerdown", "keydown", "wheel"]) {
    addEventListener(kind, () => (active = true), { capture: true, passive: true });
  }
  // A poll would be refused between signing out and the page's leaving.
  addEventListener("submit", ({ target }) => {
    if (target.matches("[action='/sign-out']")) dash_clientside.set_props("job-clock", { disabled: true });
  });
  setInterval(ask, ASK_EVERY_MS);
  document.addEventListener("visibilitychange", () => document.hidden || ask());
})();
