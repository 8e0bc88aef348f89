// The tour's arrow keys, and larger type in the charts.
(() => {
  const CHART_TYPE = 17;
  const STEPS = { ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1 }; // clickers send the page keys
  const tour = () => [...document.querySelectorAll(".tour-steps a")];

  document.addEventListener("submit", ({ target }) => {
    if (target.matches(".present")) target.action = `/present${location.search}`;
  });

  // Captured, so that the replay does not take the arrows for its frames.
  addEventListener(
    "keydown",
    (event) => {
      const steps = tour();
      if (!steps.length || !STEPS[event.key] || event.altKey || event.metaKey) return;
      event.preventDefault();
      event.stopPropagation();
      steps[steps.findIndex((step) => step.pathname === location.pathname) + STEPS[event.key]]?.click();
    },
    true,
  );

  // Plotly lays a chart out around its text, so the style sheet alone cannot enlarge it.
  function enlarge() {
    for (const plot of document.querySelectorAll(".js-plotly-plot")) {
      if (plot._fullLayout && plot.layout.font?.size !== CHART_TYPE) {
        Plotly.relayout(plot, { "font.size": CHART_TYPE });
      }
    }
  }
  const waiting = new MutationObserver(() => {
    if (!document.querySelector(".frame")) return;
    waiting.disconnect();
    if (tour().length) new MutationObserver(enlarge).observe(document.body, { childList: true, subtree: true });
  });
  waiting.observe(document.body, { childList: true, subtree: true });
})();
