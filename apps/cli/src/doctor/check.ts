export interface Check {
  name: string;
  status: 'ok' | 'warn' | 'fail' | 'skip';
  detail: string;
}

export const check = (name: string, status: Check['status'], detail: string): Check => ({
  name,
  status,
  detail,
});
