// Keeps what is being typed as a draft on the server, and sends the page's actions there.
(() => {
  const { review } = surgeme;
  const { clock, spanOf } = review;
  const QUIET_MS = 400;
  const unsent = new Set();
  let sending = Promise.resolve();
  let timer = null;

  // A form's named fields, over whatever its `data-content` holds.
  function filled(form) {
    const content = { ...JSON.parse(form.dataset.content), ...Object.fromEntries(new FormData(form)) };
    return { sheet: JSON.parse(form.dataset.sheet), content };
  }

  // `keepalive` lets a request outlive the page, but only one of under 64 kB.
  async function send(form) {
    unsent.delete(form);
    const body = JSON.stringify({ ...filled(form), typed_ms: form.typedMs });
    const headers = { "Content-Type": "application/json" };
    const request = { method: "POST", headers, body, keepalive: body.length < 16_000 };
    const kept = await fetch("/review/draft", request).then((answer) => answer.ok, () => false);
    form.classList.toggle("unkept", !kept);
    if (!kept && form.isConnected) unsent.add(form);
  }

  // Resolves once all that was sent has arrived, so that no draft follows the action that ends it.
  review.flush = () => {
    clearTimeout(timer);
    sending = sending.then(() => Promise.all([...unsent].map(send)));
    return sending;
  };

  review.typed = (form) => {
    // Requests overtake each other, so the server orders drafts by this.
    form.typedMs = performance.timeOrigin + performance.now();
    unsent.add(form);
    clearTimeout(timer);
    timer = setTimeout(review.flush, QUIET_MS);
  };

  review.act = async (action, form) => {
    const typed = form && filled(form);
    await review.flush();
    dash_clientside.set_props("review-action", { data: { ...action, ...typed, asked: performance.now() } });
  };

  // Ties a note to the selection or the cursor, or with `null` to the whole trial.
  review.pin = (form, span) => {
    const times = span ? [span.start_s, span.end_s].filter((time) => time !== null) : [];
    form.dataset.content = JSON.stringify({ ...JSON.parse(form.dataset.content), span: times.join(",") });
    form.querySelector(".note-time").dataset.says = times.map(clock).join(" – ") || "Whole trial";
    if (form.elements.text.value) review.typed(form);
  };

  const here = () => review.player.selection ?? spanOf(String(review.player.time));
  const formOf = (event) => event.target.closest?.(".review form[data-sheet]");

  for (const type of ["input", "change"]) {
    document.addEventListener(type, (event) => event.target.name && formOf(event) && review.typed(formOf(event)));
  }
  addEventListener("pagehide", () => [...unsent].forEach(send));
  addEventListener("beforeunload", (event) => {
    [...unsent].forEach(send);
    if (document.querySelector(".review-form.unkept")) event.preventDefault();
  });

  // A new note belongs to where the replay stands when its first letter is typed.
  document.addEventListener("beforeinput", (event) => {
    const form = formOf(event);
    if (!form?.matches(".new-note") || event.target.value || form.pinned) return;
    review.player.pause();
    review.pin(form, review.player.time || review.player.selection ? here() : null);
  });

  document.addEventListener("click", (event) => {
    const button = event.target.closest(".review [data-do], .review [data-pin]");
    if (!button || (button.dataset.do && event.detail > 1)) return; // a double click saves once
    const form = formOf(event);
    if (button.dataset.do) return review.act(JSON.parse(button.dataset.do), form);
    form.pinned = true;
    review.pin(form, button.dataset.pin === "here" ? here() : null);
  });

  document.addEventListener("submit", (event) => formOf(event) && event.preventDefault());
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.repeat) return;
    formOf(event)?.querySelector(".save")?.click();
  });
})();
