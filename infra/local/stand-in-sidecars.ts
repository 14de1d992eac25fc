import { promisify } from 'node:util';
import { type handleUnaryCall, Server, ServerCredentials, type status } from '@grpc/grpc-js';
import protobuf from 'protobufjs';
import { freePort } from './processes.ts';

export interface ReloadCall {
  /** The pod address that was called. */
  address: string;
  configSpec: string;
  configFile?: string;
  params: Record<string, string>;
}

/** Undefined accepts the call. `errMessage` refuses it in the reply, and `code` with a gRPC error. */
export type ReloadAnswer = undefined | { errMessage: string } | { code: status; details: string };

const { root } = protobuf.parse(`
  syntax = "proto3";
  message Request { string configSpec = 1; map<string, string> params = 2; optional string configFile = 3; }
  message Reply { string errMessage = 1; }
`);
const [request, reply] = [root.lookupType('Request'), root.lookupType('Reply')];

/** gRPC servers that answer as KubeBlocks' config-manager does: one for each pod address, all on one port. */
export class StandInSidecars {
  readonly port: number;
  /** Every call so far, refused ones too. */
  readonly calls: ReloadCall[] = [];
  answer: (call: ReloadCall) => ReloadAnswer | Promise<ReloadAnswer> = () => undefined;
  readonly #servers = new Map<string, Server>();

  static async start(port?: number): Promise<StandInSidecars> {
    return new StandInSidecars(port ?? (await freePort()));
  }

  private constructor(port: number) {
    this.port = port;
  }

  /** The setting that points Sluice at these servers. */
  get env(): Record<string, string> {
    return { SLUICE_CONFIG_MANAGER_PORT: String(this.port) };
  }

  /** From now on, refuses every call that holds this value. */
  refuse(value: string, errMessage = 'the engine refuses this value'): void {
    this.answer = ({ params }) => (Object.values(params).includes(value) ? { errMessage } : undefined);
  }

  async listen(address: string): Promise<void> {
    if (!address.startsWith('127.')) throw new Error(`${address} is not a loopback address`);
    if (this.#servers.has(address)) return;
    const server = new Server();
    this.#servers.set(address, server);
    const handle: handleUnaryCall<Omit<ReloadCall, 'address'>, object> = async (incoming, respond) => {
      const call = { address, ...incoming.request };
      this.calls.push(call);
      const answer = await this.answer(call);
      if (answer && 'code' in answer) respond(answer);
      else respond(null, answer ?? {});
    };
    server.register(
      '/proto.Reconfigure/OnlineUpgradeParams',
      handle,
      (value) => Buffer.from(reply.encode(value).finish()),
      (bytes) => request.toObject(request.decode(bytes), { objects: true }) as Omit<ReloadCall, 'address'>,
      'unary',
    );
    await promisify(server.bindAsync.bind(server))(`${address}:${this.port}`, ServerCredentials.createInsecure());
  }

  /** Stops answering at one address, as a crashed sidecar would. */
  close(address: string): void {
    this.#servers.get(address)?.forceShutdown();
    this.#servers.delete(address);
  }

  stop(): void {
    for (const address of this.#servers.keys()) this.close(address);
  }
}
