import { readPdf } from './pdf.ts';

/** A page whose font names one of Adobe's character maps and embeds none. The reader rebuilds the index. */
function pdfWith(encoding, ordering, hex) {
  const stream = `BT /F 12 Tf 20 100 Td <${hex}> Tj ET`;
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    '<< /Type /Pages /Kids [3 0 R] /Count 1 >>',
    '<< /Type /Page /Parent 2 0 R /MediaBox [0 0 200 200] /Contents 4 0 R /Resources << /Font << /F 5 0 R >> >> >>',
    `<< /Length ${stream.length} >>\nstream\n${stream}\nendstream`,
    `<< /Type /Font /Subtype /Type0 /BaseFont /Any /Encoding /${encoding} /DescendantFonts [6 0 R] >>`,
    `<< /Type /Font /Subtype /CIDFontType0 /BaseFont /Any /FontDescriptor 7 0 R /CIDSystemInfo << /Registry (Adobe) /Ordering (${ordering}) /Supplement 2 >> >>`,
    '<< /Type /FontDescriptor /FontName /Any /Flags 4 >>',
  ];
  const body = objects.map((object, i) => `${i + 1} 0 obj\n${object}\nendobj\n`).join('');
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<< /Root 1 0 R >>\n%%EOF\n`);
}

it.each([
  ['日本語', 'UniJIS-UCS2-H', 'Japan1', '65e5672c8a9e'],
  ['日本語', '90ms-RKSJ-H', 'Japan1', '93fa967b8cea'],
  ['中文', 'GBK-EUC-H', 'GB1', 'd6d0cec4'],
  ['한국', 'UniKS-UCS2-H', 'Korea1', 'd55cad6d'],
])('reads %s in %s', async (text, encoding, ordering, hex) => {
  expect(await readPdf(pdfWith(encoding, ordering, hex), 1)).toEqual([text]);
});
