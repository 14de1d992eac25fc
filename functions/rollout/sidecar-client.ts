import { isIPv6 } from 'node:net';
import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { shortened } from '../../shared/kube/conditions.ts';

export interface ReloadRequest {
  template: string;
  file: string;
  values: Readonly<Record<string, string>>;
}

export type ReloadReply = { kind: 'taken' } | { kind: 'refused' | 'unreachable'; message: string };

export interface SidecarAddress {
  ip: string;
  port: number;
}

/** An engine's words end up in annotations and statuses. */
const LONGEST_MESSAGE = 1000;

const METHOD = '/proto.Reconfigure/OnlineUpgradeParams';

function encodeRequest({ template, file, values }: ReloadRequest): Buffer {
  const writer = new BinaryWriter().tag(1, WireType.LengthDelimited).string(template);
  for (const [key, value] of Object.entries(values)) {
    writer.tag(2, WireType.LengthDelimited).fork();
    writer.tag(1, WireType.LengthDelimited).string(key).tag(2, WireType.LengthDelimited).string(value).join();
  }
  return Buffer.from(writer.tag(3, WireType.LengthDelimited).string(file).finish());
}

function decodeErrorMessage(bytes: Buffer): string {
  const reader = new BinaryReader(bytes);
  while (reader.pos < reader.len) {
    const [field, type] = reader.tag();
    if (field === 1 && type === WireType.LengthDelimited) return reader.string();
    reader.skip(type);
  }
  return '';
}

function refusal(message: string): ReloadReply {
  return { kind: 'refused', message: shortened(message.trim(), LONGEST_MESSAGE) };
}

/** One call to a pod's config-manager. */
export async function callSidecar(
  { ip, port }: SidecarAddress,
  request: ReloadRequest,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<ReloadReply> {
  const { Client, credentials, status } = (await import('@grpc/grpc-js')).default;
  signal.throwIfAborted();
  // The scheme skips name resolution. A pool of its own keeps one failure's back-off from failing the next call.
  const client = new Client(isIPv6(ip) ? `ipv6:[${ip}]:${port}` : `ipv4:${ip}:${port}`, credentials.createInsecure(), {
    'grpc.enable_http_proxy': 0,
    'grpc.enable_channelz': 0,
    'grpc.enable_retries': 0,
    'grpc.use_local_subchannel_pool': 1,
  });
  const reply = await new Promise<ReloadReply>((resolve) => {
    const cancel = () => call.cancel();
    const deadline = Date.now() + timeoutMs;
    const call = client.makeUnaryRequest(
      METHOD,
      encodeRequest,
      decodeErrorMessage,
      request,
      { deadline },
      (error, message) => {
        signal.removeEventListener('abort', cancel);
        if (!error) return resolve(message ? refusal(message) : { kind: 'taken' });
        const transient =
          signal.aborted || error.code === status.UNAVAILABLE || error.code === status.DEADLINE_EXCEEDED;
        if (transient) resolve({ kind: 'unreachable', message: `${status[error.code]}: ${error.details}` });
        else resolve(refusal(error.details || error.message));
      },
    );
    signal.addEventListener('abort', cancel);
  });
  client.close();
  return reply;
}
