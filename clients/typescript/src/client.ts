// The client, over any Connect transport.

import {
  create,
  type DescMethodUnary,
  fromJson,
  type JsonObject,
  type Message,
  toBinary,
  toJson,
} from "@bufbuild/protobuf";
import {
  type CallOptions,
  type Client as ServiceClient,
  makeAnyClient,
  type Transport,
} from "@connectrpc/connect";
import { fromConnectError, RollwrightError } from "./errors.js";
import { services } from "./gen/index.js";
import { refuseUnknownFields } from "./strict.js";

export interface ClientOptions {
  /** The server's HTTP address. Defaults to http://localhost:8080. */
  url?: string;
  /** The bearer token, if the server needs one. */
  token?: string;
  /** How long a call may take. Defaults to 30,000. */
  timeoutMs?: number;
}

type Services = typeof services;

/** Every service, as in `client.combat.attack(...)`. A failed call throws a `RollwrightError`. */
export type Client = { [Name in keyof Services]: ServiceClient<Services[Name]> } & {
  /** Makes a call, such as "DiceService/Roll", with the JSON that curl would send and get. */
  call(method: string, request: JsonObject, options?: CallOptions): Promise<any>;
};

export function clientOver(connect: (url: string) => Transport, options: ClientOptions): Client {
  const { url = "http://localhost:8080", timeoutMs = 30_000 } = options;
  const token = options.token?.trim();
  if (token && !/^[!-~]+$/.test(token)) throw new TypeError("a token is ASCII with no spaces");
  if (!/^https?:\/\//i.test(url)) throw new TypeError("the url starts with http:// or https://");
  const transport = connect(url);

  async function send(method: DescMethodUnary, request: Message, call: CallOptions = {}) {
    const headers = new Headers(call.headers);
    if (token) headers.set("authorization", `Bearer ${token}`);
    const answer = await transport
      .unary(method, call.signal, call.timeoutMs ?? timeoutMs, headers, request, call.contextValues)
      .catch((reason) => Promise.reject(fromConnectError(reason)));
    call.onHeader?.(answer.header);
    call.onTrailer?.(answer.trailer);
    return answer.message;
  }

  const typed = Object.entries(services).map(([name, service]) => [
    name,
    makeAnyClient(service, (method) => async (init: Message, call?: CallOptions) => {
      refuseUnknownFields(method.input, init);
      const request = checked(method, () => create(method.input, init));
      return send(method as DescMethodUnary, request, call);
    }),
  ]);

  async function call(name: string, json: JsonObject, options?: CallOptions) {
    const method = methodNamed(name);
    const request = checked(method, () => fromJson(method.input, json));
    const answer = await send(method, request, options);
    return toJson(method.output, answer, { alwaysEmitImplicit: true });
  }

  return { ...Object.fromEntries(typed), call };
}

/** Builds a request, so that a value of the wrong type is the caller's error, not INTERNAL. */
function checked(method: Pick<DescMethodUnary, "input">, build: () => Message): Message {
  try {
    const request = build();
    toBinary(method.input, request);
    return request;
  } catch (cause) {
    throw new RollwrightError("INVALID_ARGUMENT", (cause as Error).message, { cause });
  }
}

const methods = new Map(
  Object.values(services)
    .flatMap((service) => service.methods as DescMethodUnary[])
    .flatMap((method) => [
      [`${method.parent.name}/${method.name}`, method],
      [`${method.parent.typeName}/${method.name}`, method],
    ]),
);

function methodNamed(name: string): DescMethodUnary {
  const method = methods.get(name);
  if (method) return method;
  const message = `there is no call ${JSON.stringify(name)}; one example is "DiceService/Roll"`;
  throw new RollwrightError("UNIMPLEMENTED", message);
}
