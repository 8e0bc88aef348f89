// Fetches a download first, so that the link shows that it is busy and a refusal shows its reason.
document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[download][href^='/']");
  if (!link) return;
  event.preventDefault();
  if (link.ariaBusy) return;
  link.ariaBusy = "true";
  try {
    const response = await fetch(link.href);
    if (!response.ok) throw new Error(response.status < 500 ? await response.text() : "Something went wrong; the server's output has the details.");
    const header = response.headers.get("Content-Disposition");
    const encoded = header.match(/filename\*=UTF-8''(.+)/);
    const download = encoded ? decodeURIComponent(encoded[1]) : header.match(/filename="?(.*?)"?$/)[1];
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    surgeme.complain(error.message);
  } finally {
    link.ariaBusy = null;
  }
});
