import { isIP } from 'node:net';
import { showAtom } from '../eval/atoms.ts';
import { anyConcrete, aString, constant, fn, type Library, refuse, validator } from './define.ts';

/** 4 or 6, or 0 for anything else. Go takes no zone after an address. */
function versionOf(address: string): number {
  return address.includes('%') ? 0 : isIP(address);
}

function isCidr(text: string): boolean {
  const [, address = '', length] = /^([^/]+)\/(0|[1-9]\d{0,2})$/.exec(text) ?? [];
  return versionOf(address) !== 0 && Number(length) <= (versionOf(address) === 4 ? 32 : 128);
}

function isDomainName(name: string): boolean {
  const labels = name.replace(/\.$/, '').split('.');
  return name.length <= 254 && labels.every((label) => /^(?!..--|-)[\w-]{1,63}(?<!-)$/.test(label));
}

export function net(): Library {
  return {
    FQDN: validator([aString], isDomainName),
    IP: validator([aString], (text) => versionOf(text) !== 0),
    IPCIDR: validator(
      [aString],
      (text) => isCidr(text) || refuse(`${showAtom(text)} is not an address with a prefix length`),
    ),
    IPv4: validator([aString], (text) => versionOf(text) === 4),
    IPv4len: constant(() => 4),
    IPv6: validator([aString], (text) => versionOf(text) === 6),
    IPv6len: constant(() => 16),
    JoinHostPort: fn([aString, anyConcrete], (host, port) => {
      if (typeof port !== 'string' && typeof port !== 'bigint') refuse('the port must be a string or an int');
      return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
    }),
    SplitHostPort: fn([aString], (text) => {
      const [, bracketed, plain, port] =
        /^(?:\[([^[\]]*)\]|([^:[\]]*)):([^:[\]]*)$/.exec(text) ?? refuse(`${showAtom(text)} is not host:port`);
      return [bracketed ?? plain ?? '', port ?? ''];
    }),
  };
}
