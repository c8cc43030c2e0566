/** A FROM clause that adds each row's number, as `weir_row`. */
export const numberedRows = (table: string): string =>
  `(select *, row_number() over () as weir_row from ${table}) numbered`;
