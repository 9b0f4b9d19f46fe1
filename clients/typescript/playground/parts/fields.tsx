// A message's fields, with their comments from the protos.

import { useState } from "preact/hooks";
import { catalog } from "../catalog.js";
import { Prose } from "./controls.js";

export function Fields({ title, message }: { title: string; message: string }) {
  const [open, setOpen] = useState(false);
  if (!catalog.messages[message]?.length) return null;
  return (
    <details class="fields" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{title}</summary>
      {open && (
        <dl>
          {catalog.messages[message].map((field) => (
            <>
              <dt>
                <code>{field.name}</code> <small>{field.type}</small>
              </dt>
              <dd>
                <Prose text={field.comment} />
                {field.choices && <p class="choices">{field.choices.join(", ")}</p>}
                {field.message && <Fields title="Its fields" message={field.message} />}
              </dd>
            </>
          ))}
        </dl>
      )}
    </details>
  );
}
