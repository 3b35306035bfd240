import { z } from 'zod';
import { Id } from '../names.ts';
import { closedObject } from '../parsing.ts';

export const TenantRequest = closedObject({ id: Id });
export type TenantRequest = z.infer<typeof TenantRequest>;

export const NewTenant = z.object({ id: z.string(), key: z.string() });
export type NewTenant = z.infer<typeof NewTenant>;
