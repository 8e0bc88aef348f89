// The replay's cursor on every chart whose x axis is the trial's clock, and a click that goes there.
// It is an overlay, because moving a Plotly shape takes longer than a frame lasts.
(() => {
  const { review } = surgeme;
  const DRAG_PIXELS = 4;
  const timed = (plot) => plot?._fullLayout?.meta?.trial_clock;
  const cursors = new WeakMap();
  let pressed = null;

  function cursorOf(plot) {
    if (!cursors.has(plot)) {
      cursors.set(plot, review.element("div", "plot-cursor"));
      plot.on("plotly_afterplot", () => review.drawPlotCursors(review.player.time));
    }
    // Plotly empties its element when it draws a chart anew.
    if (!cursors.get(plot).isConnected) plot.append(cursors.get(plot));
    return cursors.get(plot);
  }

  review.drawPlotCursors = (time) => {
    for (const plot of document.querySelectorAll(".review .js-plotly-plot")) {
      if (!timed(plot) || !plot._fullLayout.xaxis?._length) continue;
      const { xaxis, _size: size } = plot._fullLayout;
      const x = xaxis.l2p(time);
      const cursor = cursorOf(plot);
      cursor.hidden = x < -1 || x > xaxis._length + 1;
      Object.assign(cursor.style, { translate: `${xaxis._offset + x}px ${size.t}px`, height: `${size.h}px` });
    }
  };

  // Plotly covers the page while a button is down, so the release is not the chart's own event.
  document.addEventListener("pointerdown", (event) => (pressed = event), true);
  document.addEventListener("pointerup", (event) => {
    const plot = pressed?.target.closest?.(".nsewdrag")?.closest(".review .js-plotly-plot");
    if (!timed(plot) || Math.hypot(event.x - pressed.x, event.y - pressed.y) >= DRAG_PIXELS) return;
    const { xaxis } = plot._fullLayout;
    review.player.seek(xaxis.p2l(event.x - plot.getBoundingClientRect().left - xaxis._offset));
    review.player.keepInSight();
  }, true);
})();
