// JSON in colour: an editor, which is a clear textarea over a coloured copy, and a viewer.

import { pretty } from "../text.js";

const TOKEN = /("(?:[^"\\\n]|\\.)*"?:?|-?\d[\d.eE+-]*|true|false|null)/;
// Past this many characters, colouring would make typing lag.
const COLOURED_UP_TO = 30_000;

function Coloured({ text }: { text: string }) {
  if (text.length > COLOURED_UP_TO) return text;
  return text.split(TOKEN).map((part, i) => {
    if (i % 2 === 0) return part;
    const kind = part.endsWith('":') ? "key" : part[0] === '"' ? "string" : "literal";
    return <span class={kind}>{part}</span>;
  });
}

export function Editor(props: { text: string; onText: (text: string) => void }) {
  const sendOnShortcut = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    (event.currentTarget as HTMLTextAreaElement).form?.requestSubmit();
  };
  return (
    <div class="editor">
      <div>
        <pre aria-hidden="true">
          <Coloured text={`${props.text}\n`} />
        </pre>
        <textarea
          aria-label="Request JSON"
          aria-keyshortcuts="Control+Enter Meta+Enter"
          spellcheck={false}
          autocapitalize="off"
          value={props.text}
          onInput={(event) => props.onText(event.currentTarget.value)}
          onKeyDown={sendOnShortcut}
        />
      </div>
    </div>
  );
}

export function JsonViewer(props: { title: string; value: unknown; open?: boolean }) {
  return (
    <details open={props.open}>
      <summary>{props.title}</summary>
      <pre tabindex={0}>
        <Coloured text={pretty(props.value)} />
      </pre>
    </details>
  );
}
