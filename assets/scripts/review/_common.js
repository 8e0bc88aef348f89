// What the Review page's scripts share. The underscore loads this before them.
surgeme.review = {
  player: null, // the open trial's, once the page has mounted it

  clamp: (value, low, high) => Math.min(Math.max(value, low), high),

  // 72.34 as "1:12.3".
  clock(seconds) {
    const tenths = Math.round(seconds * 10);
    return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
  },

  // A span is {start_s, end_s}; as an attribute it is "start", "start,end" or empty.
  spanOf(text) {
    const [start_s, end_s = null] = text.split(",").map(Number);
    return text ? { start_s, end_s } : null;
  },

  within: (spans, time) => spans.find((span) => span.start_s <= time && time < span.end_s),

  // Text goes in as text, so that no name can become markup.
  element(tag, className, properties = {}) {
    return Object.assign(document.createElement(tag), { className }, properties);
  },

  floats(base64) {
    return base64 && new Float32Array(Uint8Array.from(atob(base64), (c) => c.charCodeAt(0)).buffer);
  },

  // Unpacks what pages/review/replay.py sends.
  motionOf({ rate, samples, hands }) {
    const { floats } = surgeme.review;
    return {
      rate,
      samples,
      hands: hands.map((hand) => ({
        ...hand,
        position: floats(hand.position),
        orientation: floats(hand.orientation),
        openness: floats(hand.openness),
      })),
    };
  },
};
