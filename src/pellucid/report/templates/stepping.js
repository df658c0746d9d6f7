// The list hands on its order and its state in the address, so that Next follows its filter and sort.
{
  const handed = new URLSearchParams(location.hash.slice(1));
  const own = decodeURIComponent(location.pathname.split("/").pop());
  const order = handed.get("order")?.split("/") ?? [];
  if (byId("list")) {
    const state = new URLSearchParams(handed.get("list") ?? "");
    state.set("at", own);
    byId("list").hash = state;
    for (const [way, step] of order.includes(own) ? [["previous", -1], ["next", 1]] : []) {
      const page = order[order.indexOf(own) + step];
      byId(way).hidden = !page;
      byId(way).href = `./${encodeURIComponent(page ?? "")}#${handed}`;
    }
  }
}
