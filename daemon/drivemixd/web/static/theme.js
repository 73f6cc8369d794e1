// A classic script, so that the theme is set before the first paint: no white flash at night.
{
  const root = document.documentElement;
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const device = () => (dark.matches ? "night" : "day");
  const apply = () => (root.dataset.theme = localStorage.getItem("theme") ?? device());
  apply();
  dark.addEventListener("change", apply);

  // Choosing the device's own theme goes back to following the device.
  addEventListener("click", (event) => {
    if (!event.target.closest("#theme")) return;
    const wanted = root.dataset.theme === "night" ? "day" : "night";
    if (wanted === device()) localStorage.removeItem("theme");
    else localStorage.setItem("theme", wanted);
    apply();
  });
}
