// What may stand between the groups of one number. Each is the inside of a character class.

/** Forms of a separator that `evened` leaves, since they mean something else beside a word. */
export const RARE = '\\u00ad\\u00b7\\u2000-\\u200d\\u2014\\u2015\\u2022\\u2060\\u3000\\ufeff';
export const TIGHT = ` ./_+${RARE}\\-`;
export const WRAPPED = `${TIGHT}\\t\\r\\n`;
/** These more often divide a list or a table. */
export const LOOSE = `${WRAPPED},;|*`;

/** As long as a space and a line break in JSON's escapes. */
export const gapOf = (separators: string): string => `[${separators}]{0,5}`;

export const digitsOf = (text: string): string => text.replace(/\D/g, '');
