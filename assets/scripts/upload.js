// Sends dropped or chosen files in slices, keeping their folders, and shows how far it has come.
(() => {
  const SLICE_BYTES = 16 << 20;
  const VIDEOS = ".avi,.mp4,.mov,.mkv";
  let input = null; // held here, or the browser may collect it while its dialog is open

  async function ask(method, address, options = {}) {
    const response = await fetch(address, { method, ...options });
    if (!response.ok) throw new Error(await response.text());
  }

  function showProgress(stop) {
    const card = Object.assign(document.createElement("div"), { className: "job job-running" });
    card.innerHTML = `<div class="job-line"><strong>Uploading</strong><button>Cancel</button></div>
      <progress aria-label="Uploading" value="0"></progress><span class="quiet"></span>`;
    card.querySelector("button").onclick = () => stop.abort();
    document.getElementById("uploads").append(card);
    return card;
  }

  // `files` holds [path, File] pairs. With `trial`, they are that trial's videos.
  async function upload(files, trial) {
    if (!files.length) return;
    const random = crypto.getRandomValues(new Uint8Array(16));
    const batch = `/upload/${Array.from(random, (n) => n.toString(16).padStart(2, "0")).join("")}`;
    const stop = new AbortController();
    const card = showProgress(stop);
    const bar = card.querySelector("progress");
    bar.max = files.reduce((sum, [, file]) => sum + file.size, 0) || 1;
    const stay = (event) => event.preventDefault();
    addEventListener("beforeunload", stay);
    try {
      const taken = new Set();
      for (const [at, [path, file]] of files.entries()) {
        // Search results can hold two files of one name.
        const name = taken.has(path.toLowerCase()) ? `${at + 1}/${path}` : path;
        taken.add(path.toLowerCase());
        card.querySelector("span").textContent = `${file.name} (${at + 1} of ${files.length})`;
        for (let offset = 0; offset === 0 || offset < file.size; offset += SLICE_BYTES) {
          const body = file.slice(offset, offset + SLICE_BYTES);
          const address = `${batch}/${offset}/${file.size}?${new URLSearchParams({ name })}`;
          await ask("PUT", address, { body, signal: stop.signal });
          bar.value += body.size;
        }
      }
      await ask("POST", trial ? `${batch}?trial=${trial}` : batch);
      dash_clientside.set_props("job-clock", { n_intervals: -1 });
      if (trial) surgeme.redraw();
    } catch (error) {
      fetch(batch, { method: "DELETE" }).catch(() => {});
      const lost = "The upload broke off; check that Surgeme is running and the files are there.";
      if (!stop.signal.aborted) surgeme.complain(error instanceof TypeError ? lost : error.message);
    } finally {
      removeEventListener("beforeunload", stay);
      card.remove();
    }
  }

  async function walk(entry) {
    if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise(entry.file.bind(entry))]];
    const reader = entry.createReader();
    const found = [];
    // A reader hands over a hundred entries at a time.
    for (let some; (some = await new Promise(reader.readEntries.bind(reader))).length; ) {
      for (const child of some) found.push(...(await walk(child)));
    }
    return found;
  }

  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-upload], [data-upload-for]");
    if (!button) return;
    const trial = button.dataset.uploadFor;
    input = Object.assign(document.createElement("input"), {
      type: "file",
      multiple: true,
      accept: trial ? VIDEOS : "",
      webkitdirectory: button.dataset.upload === "folder",
    });
    input.onchange = ({ target }) =>
      upload(Array.from(target.files, (file) => [file.webkitRelativePath || file.name, file]), trial);
    input.click();
  });

  // The whole Trials page takes a drop. Elsewhere a drop must not make the browser leave the app.
  const zone = () => document.querySelector(".drop-zone");
  const holdsFiles = (event) => event.dataTransfer.types.includes("Files");
  document.addEventListener("dragover", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    event.dataTransfer.dropEffect = zone() ? "copy" : "none";
    zone()?.classList.add("over");
  });
  document.addEventListener("dragleave", () => zone()?.classList.remove("over"));
  document.addEventListener("drop", async (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    if (!zone()) return;
    zone().classList.remove("over");
    const dropped = [...event.dataTransfer.items]
      .filter((item) => item.kind === "file")
      .map((item) => {
        const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
        return entry?.isDirectory ? walk(entry) : [[file.name, file]];
      });
    upload((await Promise.all(dropped)).flat());
  });
})();
