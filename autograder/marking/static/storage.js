// What the browser keeps across a reload. Where it refuses to, as when its storage is full, marking still works.

function storage(name) {
  const attempt = (use) => {
    try {
      return use(window[name]);
    } catch {
      return null;
    }
  };
  return {
    read: (key) => attempt((area) => JSON.parse(area.getItem(key))),
    write: (key, value) => attempt((area) => area.setItem(key, JSON.stringify(value))),
    forget: (key) => attempt((area) => area.removeItem(key)),
  };
}

export const keptByBrowser = storage("localStorage");
export const keptByTab = storage("sessionStorage");
