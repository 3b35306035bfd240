export { type Checkpoint, type ExportLine, firstHashOf, nextHash, saltedDigest } from './chain.ts';
export { Signer } from './signatures.ts';
export { AuditFault, verifyExport } from './verify.ts';
