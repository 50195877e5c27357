// Browsers start no Worker from a file:// URL, so there the search script runs in a hidden frame.
if (location.protocol === "file:") {
  window.Worker = class extends EventTarget {
    constructor(url) {
      super();
      const frame = document.createElement("iframe");
      const loaded = new Promise((resolve) => (frame.onload = resolve));
      const dispatchMessage = (target, data) => target.dispatchEvent(new MessageEvent("message", { data }));
      frame.style.display = "none";
      frame.srcdoc = `<script src="${url}"></script>`;
      document.body.append(frame);
      this.postMessage = async (request) => {
        await loaded;
        frame.contentWindow.postMessage = (response) => dispatchMessage(this, response);
        dispatchMessage(frame.contentWindow, request);
      };
    }
  };
}
