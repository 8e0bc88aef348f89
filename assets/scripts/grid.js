// The grid's cell that opens a trial's review. React keeps the name as text.
window.dashAgGridComponentFunctions = {
  ...window.dashAgGridComponentFunctions,
  TrialLink: ({ value, data }) => React.createElement("a", { href: `/review?trial=${data.id}` }, value),
};

// The grid keeps the keyboard on its cells, so Enter has to follow the link inside one.
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches(".ag-cell")) event.target.querySelector("a")?.click();
});
