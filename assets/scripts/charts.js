// What every chart does: opens the trial under a click, and saves itself as a picture.
(() => {
  const DRAG_PIXELS = 4;
  const READING_MS = 1000;
  const hovered = new WeakMap();
  let pressed = null;

  // An unseen chart loads Plotly while the first page is being read, and not when a chart is wanted.
  surgeme.warmCharts = () => {
    const figure = { data: [{ y: [0, 1], name: "a" }], layout: { showlegend: true } };
    const children = { namespace: "dash_core_components", type: "Graph", props: { figure } };
    if (!window.Plotly) setTimeout(() => window.Plotly || dash_clientside.set_props("warm-up", { children }), READING_MS);
  };

  function addressOf(point) {
    const target = [point?.customdata ?? point?.data.meta].flat()[0];
    return typeof target === "string" && /^\/[a-z]/.test(target) ? target : null;
  }

  // Plotly's own click fires on press in 3D, which would open a trial at the start of a turn.
  document.addEventListener("pointerover", (event) => {
    const plot = event.target.closest?.(".js-plotly-plot");
    if (!plot?.on || hovered.has(plot)) return;
    const point = (address) => {
      hovered.set(plot, address);
      plot.classList.toggle("pointing", Boolean(address));
    };
    point(null);
    plot.on("plotly_hover", (hover) => point(addressOf(hover.points[0])));
    plot.on("plotly_unhover", () => point(null));
    plot.on("plotly_click", (click) => {
      const address = addressOf(click.points[0]);
      if (address && !click.points[0].data.type?.endsWith("3d")) surgeme.go(address);
    });
  });
  document.addEventListener("pointerdown", (event) => (pressed = event), true);
  // A turn that ends where it began is still no click.
  document.addEventListener("pointermove", (event) => {
    if (pressed && Math.hypot(event.x - pressed.x, event.y - pressed.y) >= DRAG_PIXELS) pressed = null;
  }, true);
  document.addEventListener("click", (event) => {
    const plot = event.target.closest(".gl-container")?.closest(".js-plotly-plot");
    const address = plot && hovered.get(plot);
    if (address && pressed) surgeme.go(address);
  });

  document.addEventListener("click", (event) => {
    const format = event.target.dataset?.save;
    if (!format) return;
    const chart = event.target.closest(".chart");
    const plot = chart.querySelector(".js-plotly-plot");
    const layout = { ...plot.layout, paper_bgcolor: "#fff" };
    // A picture leaves the page and its badge behind.
    if (document.querySelector(".page-heading .badge.simulated")) {
      layout.title = { text: "Simulated data", x: 1, xanchor: "right", font: { size: 12 } };
    }
    Plotly.downloadImage(
      { data: plot.data, layout },
      { format, filename: chart.ariaLabel, width: plot.clientWidth, height: plot.clientHeight, scale: 2 },
    );
  });
})();
