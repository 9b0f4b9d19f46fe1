// Small pieces that every view uses.

import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { words } from "../text.js";

export function Tabs(props: { label: string; links: Record<string, string>; current: string }) {
  return (
    <nav class="tabs" aria-label={props.label}>
      {Object.entries(props.links).map(([text, href]) => (
        <a href={href} aria-current={href === props.current}>
          {text}
        </a>
      ))}
    </nav>
  );
}

interface CardProps {
  title: string;
  aside?: ComponentChildren;
  busy?: boolean;
  children: ComponentChildren;
}

export function Card({ title, aside, busy = false, children }: CardProps) {
  return (
    <section class="card" aria-label={title} aria-busy={busy}>
      <header>
        <h3>{title}</h3>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** Shows an error, or a scene's refusal. */
export function Problem({ of }: { of: { code?: string; message?: string } }) {
  return (
    <div class="problem" role="alert">
      <strong>{words(of.code ?? "error")}</strong>
      <p>{of.message}</p>
    </div>
  );
}

/** Shows a comment or a rule, with its `code` and **bold** marks. */
export function Prose({ text }: { text: string }) {
  return text.split(/(`[^`]+`|\*\*[^*]+\*\*)/).map((part, i) => {
    if (i % 2 === 0) return part;
    return part[0] === "`" ? <code>{part.slice(1, -1)}</code> : <b>{part.slice(2, -2)}</b>;
  });
}

interface TextFieldProps {
  label: string;
  value?: string;
  hint?: string;
  /** Without it, the field is disabled. */
  onText?: (text: string) => void;
}

export function TextField(props: TextFieldProps) {
  return (
    <label class="field">
      {props.label}
      <input
        value={props.value ?? ""}
        placeholder={props.hint}
        disabled={!props.onText}
        spellcheck={false}
        autocapitalize="off"
        onInput={(event) => props.onText?.(event.currentTarget.value)}
      />
    </label>
  );
}

/** Copies text. It shows the text too, since a page without HTTPS may have no clipboard. */
export function useCopy(text: string) {
  const [state, setState] = useState<"" | "Copied" | "Select and copy">("");
  useEffect(() => setState(""), [text]);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setState("Copied");
    } catch {
      setState("Select and copy");
    }
  };
  const shown = state && (
    <figure class="copied">
      <figcaption aria-live="polite">{state}</figcaption>
      <pre tabindex={0}>{text}</pre>
    </figure>
  );
  return [copy, shown] as const;
}
