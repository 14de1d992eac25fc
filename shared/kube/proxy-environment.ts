import { BlockList, isIP } from 'node:net';
import type { Environment } from '../pipeline/settings.ts';

const ALWAYS_DIRECT = ['localhost', '127.0.0.0/8', '::1'];

/** The proxy that kubectl would take from the environment. Go's NO_PROXY has address ranges, which clusters rely on. */
export function proxyFor(server: URL, environment: Environment): string | undefined {
  const setting = (name: string) => environment[name] || environment[name.toLowerCase()];
  const proxy = setting(server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  const exceptions = [...ALWAYS_DIRECT, ...(setting('NO_PROXY') ?? '').toLowerCase().split(',')];
  if (!proxy || exceptions.some((exception) => covers(exception.trim(), server))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

function covers(exception: string, { hostname, port, protocol }: URL): boolean {
  const host = hostname.replace(/^\[|\]$/g, '');
  if (exception === '*' || exception === host) return true;
  const [, network = '', bits] = /^(.+)\/(\d+)$/.exec(exception) ?? [];
  if (isIP(network)) return isInRange(host, network, Number(bits));
  const name = exception.replace(`:${port || (protocol === 'https:' ? 443 : 80)}`, '').replace(/^\*\./, '.');
  return name !== '' && (hostname === name || hostname.endsWith(name.startsWith('.') ? name : `.${name}`));
}

function isInRange(host: string, network: string, bits: number): boolean {
  const [family, mostBits] = isIP(network) === 6 ? (['ipv6', 128] as const) : (['ipv4', 32] as const);
  if (isIP(host) !== isIP(network) || bits > mostBits) return false;
  const range = new BlockList();
  range.addSubnet(network, bits, family);
  return range.check(host, family);
}
