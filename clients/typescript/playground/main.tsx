// The page: its header, and the view that the address names.

import { render } from "preact";
import { useState } from "preact/hooks";
import { useRoute, useWork } from "./hooks.js";
import { Tabs } from "./parts/controls.js";
import { TokenForm } from "./parts/token.js";
import { ask, setToken } from "./server.js";
import { CallsView } from "./views/calls.js";
import { FightView } from "./views/fight.js";
import { TranscriptView } from "./views/transcript.js";

const VIEWS = { calls: CallsView, fight: FightView, transcript: TranscriptView };

function Page() {
  const [name, ...route] = useRoute();
  const view = Object.hasOwn(VIEWS, name) ? (name as keyof typeof VIEWS) : "calls";
  const View = VIEWS[view];
  // Counts changes of token. Each view asks again when it goes up.
  const [attempt, setAttempt] = useState(0);
  const info = useWork(() => ask("InfoService/GetInfo", {}), [attempt]);
  const changeToken = (token: string) => {
    setToken(token);
    setAttempt(attempt + 1);
  };
  return (
    <>
      <button class="skip" onClick={() => document.querySelector("main")?.focus()}>
        Skip the menus
      </button>
      <header class="masthead">
        <h1>
          <img src="icon.svg" alt="" width="30" height="30" />
          Rollwright <small>{info.value?.version}</small>
        </h1>
        <Tabs
          label="Views"
          current={`#/${view}`}
          links={{ Calls: "#/calls", "Example fight": "#/fight", Transcript: "#/transcript" }}
        />
        <TokenForm error={info.error} onToken={changeToken} />
      </header>
      <View route={route} attempt={attempt} />
      <footer class="note">
        Hyperlite, and Mirai City with its d100 system, are the work of their own authors.
      </footer>
    </>
  );
}

render(<Page />, document.body);
