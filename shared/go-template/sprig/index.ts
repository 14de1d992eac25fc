import { UnsupportedError } from '../../data/errors.ts';
import { own } from '../../data/json.ts';
import { builtin, type TemplateFunction, type TemplateFunctions } from '../functions.ts';
import { DICT_FUNCTIONS } from './dicts.ts';
import { ENCODING_FUNCTIONS } from './encodings.ts';
import { GENERAL_FUNCTIONS } from './general.ts';
import { LIST_FUNCTIONS } from './lists.ts';
import { MATH_FUNCTIONS } from './math.ts';
import { PATH_FUNCTIONS } from './paths.ts';
import { RANDOM_FUNCTIONS } from './random.ts';
import { REGEX_FUNCTIONS } from './regex.ts';
import { SEMVER_FUNCTIONS } from './semver.ts';
import { STRING_FUNCTIONS } from './strings.ts';
import { TIME_FUNCTIONS } from './time.ts';
import { URL_FUNCTIONS } from './urls.ts';
import { WORD_FUNCTIONS } from './words.ts';

const IMPLEMENTED: TemplateFunctions = {
  ...DICT_FUNCTIONS,
  ...ENCODING_FUNCTIONS,
  ...GENERAL_FUNCTIONS,
  ...LIST_FUNCTIONS,
  ...MATH_FUNCTIONS,
  ...PATH_FUNCTIONS,
  ...RANDOM_FUNCTIONS,
  ...REGEX_FUNCTIONS,
  ...SEMVER_FUNCTIONS,
  ...STRING_FUNCTIONS,
  ...TIME_FUNCTIONS,
  ...URL_FUNCTIONS,
  ...WORD_FUNCTIONS,
};

/** These fail on bad input with or without `must` before their name. */
const WITH_MUST_FORM = `append push prepend first rest last initial reverse uniq without has slice compact chunk merge
  mergeOverwrite deepCopy toRawJson regexFindAll regexFind regexReplaceAll regexReplaceAllLiteral regexSplit`;

/** They are defined, so that a template which names one in a branch that it does not take still renders. */
const REFUSALS = {
  'env expandenv': 'templates may not read the environment of the process',
  getHostByName: 'templates may not use the network',
  [`genPrivateKey buildCustomCert genCA genCAWithKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert
    genSignedCertWithKey`]: 'keys and certificates belong in a Secret, not in a rendered ConfigMap',
  'bcrypt htpasswd derivePassword': 'it is slow by design; keep the result in a Secret',
  'encryptAES decryptAES': 'the key would stand in the template; keep the value in a Secret',
};

function mustForm(name: string): [string, TemplateFunction][] {
  const implementation = own(IMPLEMENTED, name);
  return implementation ? [[`must${name.charAt(0).toUpperCase()}${name.slice(1)}`, implementation]] : [];
}

function refusals([names, reason]: [string, string]): [string, TemplateFunction][] {
  const refusal = builtin(['...any'], () => {
    throw new UnsupportedError(`this function is not available: ${reason}`);
  });
  return names.split(/\s+/).map((name) => [name, refusal]);
}

export const SPRIG: TemplateFunctions = {
  ...IMPLEMENTED,
  ...Object.fromEntries(WITH_MUST_FORM.split(/\s+/).flatMap(mustForm)),
  ...Object.fromEntries(Object.entries(REFUSALS).flatMap(refusals)),
};
