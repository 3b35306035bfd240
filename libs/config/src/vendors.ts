/** Where a server departs from Chat Completions. The tests' local server demands the same. */
interface Quirks {
  /** Its models are OpenAI's, which refuse `max_tokens`, and take an image's detail and strict schemas. */
  hasOpenAiModels?: boolean;
  /** So it is not asked for usage, which it reports unasked. */
  refusesUnknownFields?: boolean;
  refusesUserAfterResult?: boolean;
  /** It refuses a call in the history that lacks Google's thought signature. */
  signsCalls?: boolean;
  /** So a turn that forbids calls lists no tools. */
  mayIgnoreToolChoice?: boolean;
  /** It caches for models with this prefix only when it is asked to. */
  cachesOnRequestFor?: string;
}

interface Vendor extends Quirks {
  api: 'responses' | 'chat' | 'messages';
  /** Absent where each customer has an address of their own. */
  baseUrl?: string;
  /** Where the vendor's own tools look for another address. */
  addressVariable?: string;
  keyVariable?: string;
  /** For a cloud, whose address follows from a region. */
  regionVariables?: string[];
  /** Its id in the library of prices. */
  priceList?: string;
  /** Its models cost nothing, unless the operator gives a price. */
  isFree?: boolean;
  /** Whether its models take a schema for their answer, unless the operator says otherwise. */
  structuredOutput: boolean;
  /** The files that its models take, unless the operator says otherwise. */
  accepts?: ('image' | 'pdf')[];
}

const local = (port: number): Vendor => ({
  api: 'chat',
  baseUrl: `http://127.0.0.1:${port}/v1`,
  structuredOutput: true,
});

const vendors = {
  openai: {
    api: 'responses',
    baseUrl: 'https://api.openai.com/v1',
    addressVariable: 'OPENAI_BASE_URL',
    keyVariable: 'OPENAI_API_KEY',
    priceList: 'openai',
    accepts: ['image', 'pdf'],
    structuredOutput: true,
    hasOpenAiModels: true,
  },
  anthropic: {
    api: 'messages',
    baseUrl: 'https://api.anthropic.com',
    addressVariable: 'ANTHROPIC_BASE_URL',
    keyVariable: 'ANTHROPIC_API_KEY',
    priceList: 'anthropic',
    accepts: ['image', 'pdf'],
    structuredOutput: true,
  },
  bedrock: {
    api: 'messages',
    regionVariables: ['AWS_REGION', 'AWS_DEFAULT_REGION'],
    priceList: 'aws',
    accepts: ['image', 'pdf'],
    structuredOutput: true,
  },
  vertex: {
    api: 'messages',
    regionVariables: ['CLOUD_ML_REGION'],
    priceList: 'google',
    accepts: ['image', 'pdf'],
    structuredOutput: true,
  },
  'openai-compatible': { api: 'chat', structuredOutput: false, mayIgnoreToolChoice: true },
  azure: {
    api: 'responses',
    keyVariable: 'AZURE_OPENAI_API_KEY',
    priceList: 'azure',
    accepts: ['image'],
    structuredOutput: true,
    hasOpenAiModels: true,
  },
  gemini: {
    api: 'chat',
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta/openai',
    keyVariable: 'GEMINI_API_KEY',
    priceList: 'google',
    accepts: ['image'],
    structuredOutput: true,
    signsCalls: true,
  },
  groq: {
    api: 'chat',
    baseUrl: 'https://api.groq.com/openai/v1',
    keyVariable: 'GROQ_API_KEY',
    priceList: 'groq',
    structuredOutput: false,
  },
  mistral: {
    api: 'chat',
    baseUrl: 'https://api.mistral.ai/v1',
    keyVariable: 'MISTRAL_API_KEY',
    priceList: 'mistral',
    structuredOutput: true,
    refusesUnknownFields: true,
    refusesUserAfterResult: true,
  },
  openrouter: {
    api: 'chat',
    baseUrl: 'https://openrouter.ai/api/v1',
    keyVariable: 'OPENROUTER_API_KEY',
    priceList: 'openrouter',
    structuredOutput: false,
    cachesOnRequestFor: 'anthropic/',
  },
  ollama: {
    ...local(11434),
    addressVariable: 'OLLAMA_HOST',
    isFree: true,
    mayIgnoreToolChoice: true,
  },
  lmstudio: local(1234),
  vllm: local(8000),
  llamacpp: local(8080),
} satisfies Record<string, Vendor>;

export type VendorName = keyof typeof vendors;
export const VENDORS: Record<VendorName, Vendor> = vendors;

export const needsAddress = (name: VendorName): boolean =>
  !VENDORS[name].baseUrl && !VENDORS[name].regionVariables;
export const VENDOR_NAMES = Object.keys(vendors) as VendorName[];
