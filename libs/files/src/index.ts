export { FileError } from './file-error.ts';
export { Files, hasFiles, type Taken } from './files.ts';
export { PdfReader } from './pdf.ts';
export { TOKENS_OF_AN_IMAGE } from './inspect.ts';
export { filesIn, MAX_FILES, ownerOfFile } from './files.ts';
