import { MEDIA_TYPES, type MediaType } from '@belay/messages';
import { imageDimensionsFromData } from 'image-dimensions';
import { FileError } from './file-error.ts';
import type { PdfReader } from './pdf.ts';

const MB = 2 ** 20;
const MAX_IMAGE_MB = 5;
const MAX_PDF_MB = 20;
const MAX_PIXELS_ON_A_SIDE = 8000;
const MAX_PAGES = 100;

// For a hold. Hosted models scale an image down, and open ones may count each patch of it.
export const TOKENS_OF_AN_IMAGE = 5000;
const PATCH_PIXELS = 28;
const MAX_PATCHES = 16_384;

const ENDINGS: Partial<Record<MediaType, string>> = {
  'image/png': 'IEND',
  'image/jpeg': '\xff\xd9',
};

export interface Inspected {
  type: MediaType;
  tokens: number;
}

function requireSize(bytes: Buffer, maxMb: number): void {
  if (bytes.length > maxMb * MB) throw new FileError(`It has over ${maxMb} MB. Make it smaller.`);
}

/** The bytes decide the type, since a provider refuses a file whose label is wrong. */
export async function inspect(bytes: Buffer, pdfs: PdfReader): Promise<Inspected> {
  const image = imageDimensionsFromData(bytes);
  const type = MEDIA_TYPES.find((one) => one === `image/${image?.type}`);
  if (image && type) {
    requireSize(bytes, MAX_IMAGE_MB);
    if (!bytes.includes(ENDINGS[type] ?? '', 0, 'latin1'))
      throw new FileError('It is cut short. Send it whole.');
    if (Math.max(image.width, image.height) > MAX_PIXELS_ON_A_SIDE)
      throw new FileError(`It has over ${MAX_PIXELS_ON_A_SIDE} pixels on a side. Scale it down.`);
    const patches = Math.ceil(image.width / PATCH_PIXELS) * Math.ceil(image.height / PATCH_PIXELS);
    return { type, tokens: Math.max(TOKENS_OF_AN_IMAGE, Math.min(patches, MAX_PATCHES)) };
  }
  if (!bytes.subarray(0, 1024).includes('%PDF-'))
    throw new FileError('It is no PNG, JPEG, GIF, WebP or PDF. Convert it to one of these.');
  requireSize(bytes, MAX_PDF_MB);
  // A provider reads each page both as text and as an image.
  const pages = await pdfs.read(bytes, MAX_PAGES);
  const tokens = pages.length * TOKENS_OF_AN_IMAGE + Buffer.byteLength(pages.join(''));
  return { type: 'application/pdf', tokens };
}
