import { InputError } from '../../data/errors.ts';
import { wrongType } from '../arguments.ts';
import { fromBytes, toBytes } from '../bytes.ts';
import { builtin, type TemplateFunctions } from '../functions.ts';
import { spend } from '../limits.ts';
import { percentEncode } from '../quoting.ts';
import { Dict } from '../values.ts';

// Go's net/url keeps a URL as it is written. The WHATWG `URL` class normalizes it, and refuses relative ones.

const UNSAFE_IN_HOST = /[^\w.~!$&'()*+,;=:[\]<>"-]+/g;
const UNSAFE_IN_USER = /[^\w.~$&+,;=-]+/g;
const UNSAFE_IN_PATH = /[^\w.~$&+,/:;=@-]+/g;
const UNSAFE_IN_FRAGMENT = /[^\w.~$&+,/:;=?@!()*-]+/g;

/** The message never quotes the URL, which may hold a password. */
function invalid(reason: string): InputError {
  return new InputError(`unable to parse url: ${reason}`);
}

function cut(text: string, separator: string): [before: string, after?: string] {
  const at = text.indexOf(separator);
  return at < 0 ? [text] : [text.slice(0, at), text.slice(at + 1)];
}

function decode(text: string): string {
  if (/%(?![\da-f]{2})/i.test(text)) throw invalid('invalid escape');
  const byte = (found: string) => String.fromCharCode(Number.parseInt(found.slice(1), 16));
  return fromBytes(Buffer.from(toBytes(text).toString('latin1').replace(/%../g, byte), 'latin1'));
}

function normalizeUser(userinfo: string): string {
  if (/[^\w.:~!$&'()*+,;=%@-]/.test(userinfo)) throw invalid('invalid userinfo');
  return cut(userinfo, ':')
    .map((part = '') => percentEncode(decode(part), UNSAFE_IN_USER))
    .join(':');
}

function parseAuthority(authority: string) {
  const at = authority.lastIndexOf('@');
  const written = authority.slice(at + 1);
  const isValid = written.startsWith('[') ? /\](:\d*)?$/.test(written) : /^[^:]*$|:\d*$/.test(written);
  if (!isValid) throw invalid('invalid port or bracket in the host');
  if (/[^\w.~!$&'()*+,;=:[\]<>"%\P{ASCII}-]|%(?!25)[0-7]/u.test(written))
    throw invalid('invalid character in the host');
  const host = decode(written);
  const hostname = host.replace(/:\d*$/, '').replace(/^\[(.*)\]$/s, '$1');
  return { host, hostname, userinfo: at < 0 ? '' : normalizeUser(authority.slice(0, at)) };
}

function parseUrl(text: string): Dict {
  spend(text.length);
  const [address, fragment = ''] = cut(text, '#');
  if (/[^ -~\P{ASCII}]/u.test(address)) throw invalid('invalid control character');
  const [prefix = '', scheme = ''] = /^([a-z][a-z\d+.-]*):/i.exec(address) ?? [];
  const [rest, query = ''] = cut(address.slice(prefix.length), '?');
  if (!scheme && /^[^/]*:/.test(rest)) throw invalid('missing scheme, or a colon in the first part of the path');
  const opaque = scheme && !rest.startsWith('/') ? rest : '';
  const [head = '', authority = ''] = ((scheme || !rest.startsWith('///')) && /^\/\/([^/]*)/.exec(rest)) || [];
  const path = opaque ? '' : decode(rest.slice(head.length));
  return new Dict({
    ...parseAuthority(authority),
    scheme: scheme.toLowerCase(),
    path,
    query,
    opaque,
    fragment: decode(fragment),
  });
}

function joinUrl(parts: Dict): string {
  const part = (name: string) => {
    const value = parts.get(name);
    if (value !== undefined && typeof value !== 'string') throw wrongType(`string for "${name}"`, value);
    spend(value?.length ?? 0);
    return value ?? '';
  };
  const [scheme, host, userinfo, query] = [part('scheme'), part('host'), part('userinfo'), part('query')];
  const path = part('path') === '*' ? '*' : percentEncode(part('path'), UNSAFE_IN_PATH);
  const user = userinfo && `${normalizeUser(userinfo)}@`;
  const authority = host || user || (scheme && path) ? `//${user}${percentEncode(host, UNSAFE_IN_HOST)}` : '';
  let location = authority + (host && /^[^/]/.test(path) ? '/' : '') + path;
  if (!authority && /^[^/]*:/.test(path)) location = `./${path}`;
  const fragment = percentEncode(part('fragment'), UNSAFE_IN_FRAGMENT);
  return `${scheme && `${scheme}:`}${part('opaque') || location}${query && `?${query}`}${fragment && `#${fragment}`}`;
}

export const URL_FUNCTIONS: TemplateFunctions = {
  urlParse: builtin(['string'], parseUrl),
  urlJoin: builtin(['map'], joinUrl),
};
