// State that comes from outside a component: the address, and work that takes time.

import { useEffect, useState } from "preact/hooks";

export const TYPING_PAUSE_MS = 200;

/** Returns the parts of an address such as "#/fight/d100". */
export function useRoute(): string[] {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = () => setHash(location.hash);
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return hash.split("/").slice(1);
}

export interface Progress<T> {
  value?: T;
  error?: Error;
  /** While true, `value` and `error` are those of the work before. */
  busy: boolean;
}

/** Does `work` whenever one of its inputs changes, and ignores an answer that was overtaken. */
export function useWork<T>(
  work: () => Promise<T> | undefined,
  inputs: unknown[],
  delayMs = 0,
): Progress<T> {
  const [done, setDone] = useState<{ value?: T; error?: Error; inputs?: unknown[] }>({});
  useEffect(() => {
    let current = true;
    const timer = setTimeout(
      async () => {
        const result = await Promise.resolve()
          .then(work)
          .then(
            (value) => ({ value }),
            (error) => ({ error }),
          );
        if (current) setDone({ ...result, inputs });
      },
      done.inputs ? delayMs : 0,
    );
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, inputs);
  return { ...done, busy: !done.inputs?.every((input, i) => input === inputs[i]) };
}
