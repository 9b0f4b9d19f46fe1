// Takes the bearer token, and opens by itself when the server asks for one.

import { RollwrightError } from "rollwright";
import { useEffect, useState } from "preact/hooks";

export function TokenForm(props: { error?: Error; onToken: (token: string) => void }) {
  const { error, onToken } = props;
  const wanted = error instanceof RollwrightError && error.code === "UNAUTHENTICATED";
  const [open, setOpen] = useState(false);
  const [token, setToken] = useState("");
  useEffect(() => setOpen(wanted), [error]);
  const submit = (event: Event) => {
    event.preventDefault();
    setOpen(false);
    onToken(token);
  };
  return (
    <>
      <button type="button" class="quiet" aria-expanded={open} onClick={() => setOpen(!open)}>
        Token
      </button>
      {open && (
        <form class="token" onSubmit={submit}>
          <label class="field">
            Bearer token
            <input
              type="password"
              autocomplete="off"
              value={token}
              onInput={(event) => setToken(event.currentTarget.value)}
            />
          </label>
          <button class="primary">Use token</button>
          <p class="note">
            {wanted && "This server needs a token that it knows. "}
            The page forgets the token when you leave.
          </p>
        </form>
      )}
    </>
  );
}
