// Moves between pages without reloading, and keeps the selection in the URL.
// The underscore loads this before the scripts that add to `surgeme`.
window.surgeme = (() => {
  const CARRIED = ["task", "trial", "channel"];

  function redraw() {
    dash_clientside.set_props("redraw", { data: performance.now() });
  }

  function go(address) {
    history.pushState(null, "", address);
    redraw();
    scrollTo(0, 0);
    // The keyboard carries on in the new page, without passing the whole menu again.
    document.getElementById("page").focus({ preventScroll: true });
  }

  function remember(name, value, withRedraw) {
    const url = new URL(location);
    if (value === null || value === undefined) url.searchParams.delete(name);
    else url.searchParams.set(name, value);
    if (url.href === location.href) return;
    // Another task has other trials, so only the channel still means anything.
    if (name === "task") url.search = carried(["task", "channel"], url);
    history.pushState(null, "", url);
    if (withRedraw) redraw();
  }

  function complain(message) {
    const notice = { action: "show", message, color: "red", autoClose: false, closeButtonProps: { "aria-label": "Close" } };
    dash_clientside.set_props("notices", { sendNotifications: [notice] });
  }

  function carried(names, url) {
    return new URLSearchParams([...url.searchParams].filter(([name]) => names.includes(name)));
  }

  function markMenu() {
    for (const link of document.querySelectorAll("a.menu-item")) {
      const open = link.pathname === location.pathname;
      link.ariaCurrent = open ? "page" : null;
      if (open) document.title = `${link.textContent} · Surgeme`;
      if (open && link.dataset.caption) document.getElementById("tour-caption").textContent = link.dataset.caption;
    }
  }

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='/']");
    if (!link || link.hasAttribute("download") || link.target) return;
    if (link.matches(".menu-item")) link.search = carried(CARRIED, new URL(location));
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(link.href);
  });
  addEventListener("popstate", redraw);

  return { go, redraw, remember, markMenu, complain };
})();
